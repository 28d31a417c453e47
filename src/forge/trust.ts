import * as v from "valibot";
import { lazy } from "../base/lazy.ts";
import type { Client } from "./client.ts";
import { optional } from "./failures.ts";

const WRITERS = ["admin", "maintain", "write"];
const INSIDERS = ["OWNER", "MEMBER", "COLLABORATOR"];
/** The account that a token without a name is taken for, so that a resumed workflow finds its own comments. */
const USUAL_APP = "github-actions[bot]";

const Login = v.object({ login: v.string() });
const Permission = v.object({ permission: v.string() });

/** larch's own account on a server. */
export interface Identity {
  login(): Promise<string | undefined>;
  /** Takes the author of something that larch has just written, for where GitHub does not name the account. */
  learn(login: string): void;
}

/** Whose word counts in one repository. */
export interface Trust {
  account: Identity;
  /** Keeps what a reply says of its author, for where GitHub does not tell permissions. */
  note(reply: { user: string; author_association: string }): void;
  trusts(login: string): Promise<boolean>;
}

export function createIdentity(client: Client): Identity {
  const named = lazy(() => readIdentity(client));
  let learned: string | undefined;
  return {
    login: async () => (await named()) ?? learned,
    learn(login) {
      learned = login;
    },
  };
}

export function createTrust(client: Client, account: Identity): Trust {
  const insiders = new Set([client.slug.split("/")[0]?.toLowerCase()]);
  const permissions = new Map<string, () => Promise<v.InferOutput<typeof Permission> | undefined>>();
  const permissionOf = (login: string) => {
    const ask = () => optional(client.ask("GET /collaborators/{login}/permission", { login }, Permission));
    return permissions.getOrInsert(login, lazy(ask))();
  };

  async function trusts(login: string): Promise<boolean> {
    if (login === ((await account.login()) ?? USUAL_APP)) return true;
    const reply = await permissionOf(login);
    return reply ? WRITERS.includes(reply.permission) : insiders.has(login.toLowerCase());
  }

  return {
    account,
    note({ user, author_association }) {
      if (INSIDERS.includes(author_association)) insiders.add(user.toLowerCase());
    },
    trusts,
  };
}

/** An app's token, such as that of GitHub Actions, has no user in REST. */
async function readIdentity(client: Client): Promise<string | undefined> {
  const user = await optional(client.ask("GET //user", {}, Login));
  if (user) return user.login;
  const answer = await optional(client.graphql("query { viewer { login } }", {}, v.object({ viewer: Login })));
  return answer?.viewer.login;
}
