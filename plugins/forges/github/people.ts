import { ifOffered, type RawComment, type UserAccess } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";
import { VIEWER } from "./queries.ts";
import type { CommentReply } from "./replies.ts";

const WRITERS = ["admin", "maintain", "write"];
const INSIDERS = ["OWNER", "MEMBER", "COLLABORATOR"];
/** How long GitHub is not asked again about someone whose permission it has withheld. */
const WITHHELD_MS = 60_000;

const Login = v.object({ login: v.string() });
const Permission = v.object({ permission: v.string() });

export interface People {
  access(login: string): Promise<UserAccess | undefined>;
  /** Keeps what a reply says of its author, for where GitHub does not tell permissions. */
  note(reply: { user: string; author_association: string }): void;
}

export function createPeople(client: Client): People {
  const insiders = new Set([client.slug.split("/")[0]?.toLowerCase()]);
  const withheld = new Map<string, number>();

  async function readPermission(login: string): Promise<string | undefined> {
    if (Date.now() < (withheld.get(login) ?? 0)) return undefined;
    const reply = await ifOffered(client.ask("GET /collaborators/{login}/permission", { login }, Permission));
    if (!reply) withheld.set(login, Date.now() + WITHHELD_MS);
    return reply?.permission;
  }

  return {
    async access(login) {
      const permission = await readPermission(login);
      if (permission !== undefined) return WRITERS.includes(permission) ? "write" : "none";
      return insiders.has(login.toLowerCase()) ? "member" : undefined;
    },
    note({ user, author_association }) {
      if (INSIDERS.includes(author_association)) insiders.add(user.toLowerCase());
    },
  };
}

/** An app's token, such as that of GitHub Actions, has no user in REST. */
export async function readAccount(client: Client): Promise<string | undefined> {
  const user = await ifOffered(client.ask("GET //user", {}, Login));
  if (user) return user.login;
  return (await ifOffered(client.graphql(VIEWER, {}, v.object({ viewer: Login }))))?.viewer.login;
}

export function toComment(reply: v.InferOutput<typeof CommentReply>, people: People): RawComment {
  people.note(reply);
  const { id, html_url: url, user: author, body, created_at: createdAt, updated_at: updatedAt } = reply;
  return { id, url, author, body, createdAt, updatedAt };
}
