import { lazy } from "../base/lazy.ts";
import type { Discussions, UserAccess } from "./adapter-parts.ts";
import type { Connection } from "./connection.ts";
import type { People } from "./types.ts";

/** Whose word counts in one repository. */
export function createPeople({ account, server, trustedBots }: Connection, part: Pick<Discussions, "access">): People {
  const answers = new Map<string, () => Promise<UserAccess | undefined>>();
  // Where apps have a suffix, anyone can register a bot's name without it, so only the form with it counts.
  const bots = trustedBots.map((name) => name.toLowerCase().replace(/^@|\[bot\]$/g, "") + (server.botSuffix ?? ""));
  return {
    account,
    isTrustedBot: (login) => bots.includes(login.toLowerCase()),
    async trusts(login) {
      if (login === ((await account()) ?? server.usualAccount)) return true;
      const ask = () => part.access(login);
      const access = await answers.getOrInsert(login, lazy(ask))();
      // A later reply may show that they are a member.
      if (!access) answers.delete(login);
      return access === "write" || access === "member";
    },
    hasWriteAccess: async (login) => (await part.access(login)) === "write",
  };
}
