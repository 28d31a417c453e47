import { configError, lazy } from "larch/internal";
import { defineForge, type ForgeAdapter, ifOffered } from "larch/plugin";
import * as v from "valibot";
import { createChecks } from "./checks.ts";
import { createComments } from "./comments.ts";
import { createIssues } from "./issues.ts";
import { createAccess } from "./people.ts";
import { createPulls } from "./pulls.ts";
import type { Place } from "./replies.ts";
import { readRepository, readRules, toInfo } from "./repository.ts";
import { createReviews } from "./reviews.ts";

const Login = v.object({ login: v.string() });
const Version = v.object({ version: v.string() });

/** Forgejo is a fork of Gitea, and has kept the part of its API that larch needs. */
export function defineGitea(name: string, title: string, variables: string[]): ForgeAdapter & { kind: "forge" } {
  return defineForge({
    name,
    title,
    connect(context) {
      const token = context.token(...variables);
      const headers = { authorization: `token ${token}` };
      const api = context.rest({ url: `${context.url}/api/v1`, headers, pageSize: { limit: 50 } });
      // Forgejo's version names the Gitea that it is compatible with, as in 11.0.1+gitea-1.22.0.
      const isForgejo = lazy(async () => {
        const reply = await ifOffered(api.ask("GET /version", {}, Version));
        return reply ? reply.version.includes("+gitea") : name === "forgejo";
      });
      const placeOf = (slug: string): Place => {
        if (slug.split("/").length > 2) {
          const hint = `If the server is under a path, give its whole address as \`url\` in [forges."${context.host}"].`;
          throw configError(`${slug} is not the OWNER/NAME of a repository.`, hint);
        }
        const repo = api.under(`/repos/${slug}`);
        return { context, api, repo, slug, isForgejo, repository: lazy(() => readRepository(repo)) };
      };
      return {
        account: async () => (await ifOffered(api.ask("GET /user", {}, Login)))?.login,
        tracker(slug) {
          const place = placeOf(slug);
          return { access: createAccess(place), comments: createComments(place, "issue"), ...createIssues(place) };
        },
        codeHost(slug) {
          const place = placeOf(slug);
          return {
            git: { url: context.url, authorization: `Basic ${btoa(`larch:${token}`)}` },
            templateFolders: ["", ".forgejo", ".gitea", ".github"],
            access: createAccess(place),
            comments: createComments(place, "pull"),
            info: async () => toInfo(await place.repository()),
            rules: (branch, info) => readRules(place.repo, branch, info),
            ...createPulls(place),
            checks: createChecks(place),
            reviews: createReviews(place),
          };
        },
      };
    },
  });
}

export default defineGitea("gitea", "Gitea", ["GITEA_TOKEN", "FORGEJO_TOKEN"]);
