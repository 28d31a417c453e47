import { lazy } from "larch/internal";
import { type Discussions, ifOffered, isForgeFault, unlessStatus } from "larch/plugin";
import * as v from "valibot";
import { listOf, MIGRATED, type Place } from "./replies.ts";

const WRITERS = ["owner", "admin", "write"];

const Permission = v.object({ permission: v.string() });
const User = v.object({ login: v.string() });

/** Gitea tells another user's permission only to an administrator of the repository. */
export function createAccess({ api, repo, slug }: Place): Discussions["access"] {
  const isPersonal = lazy(async () => {
    const request = api.ask("GET /orgs/{owner}", { owner: slug.split("/")[0] }, v.object({ id: v.number() }));
    return request.then(
      () => false,
      (error) => {
        if (isForgeFault(error, "not_found", "forbidden")) return isForgeFault(error, "not_found");
        throw error;
      },
    );
  });

  return async (login) => {
    if (login.endsWith(MIGRATED)) return "none";
    const request = unlessStatus([404], repo.ask("GET /collaborators/{login}/permission", { login }, Permission));
    const told = await unlessStatus(
      [403],
      request.then((reply) => reply?.permission ?? "none"),
    );
    if (told) return WRITERS.includes(told) ? "write" : "none";
    // These are all who may write and, in an organisation, also the teams that may only read.
    const assignees = await ifOffered(repo.ask("GET /assignees", {}, listOf(User)));
    if (!assignees) return undefined;
    if (!assignees.some((user) => user.login.toLowerCase() === login.toLowerCase())) return "none";
    return (await isPersonal()) ? "write" : "member";
  };
}
