import { defineForge } from "larch/plugin";
import { createChecks } from "./checks.ts";
import { createClient } from "./client.ts";
import { createComments } from "./comments.ts";
import { createIssues } from "./issues.ts";
import { createPeople, readAccount } from "./people.ts";
import { createPulls } from "./pulls.ts";
import { readInfo, readRules } from "./repository.ts";
import { createReviews } from "./reviews.ts";
import { findServer } from "./server.ts";

export default defineForge({
  name: "github",
  title: "GitHub",

  async connect(context) {
    const server = await findServer(context);
    const clientOf = createClient(context, server);
    const known = new Map<string, ReturnType<typeof createPeople>>();
    const peopleOf = (slug: string) => known.getOrInsertComputed(slug, () => createPeople(clientOf(slug)));
    return {
      account: () => readAccount(clientOf("")),
      // So that a resumed workflow finds its own comments.
      usualAccount: "github-actions[bot]",
      botSuffix: "[bot]",
      tracker(slug) {
        const [client, people] = [clientOf(slug), peopleOf(slug)];
        return {
          access: people.access,
          comments: createComments(client, people, "issues"),
          ...createIssues(client, people),
        };
      },
      codeHost(slug) {
        const [client, people] = [clientOf(slug), peopleOf(slug)];
        return {
          git: { url: server.web, authorization: `Basic ${btoa(`x-access-token:${server.token}`)}` },
          templateFolders: [".github", "", "docs"],
          access: people.access,
          comments: createComments(client, people, "pull"),
          info: () => readInfo(client),
          rules: (branch, info) => readRules(client, info, branch),
          ...createPulls(client, (other) => readInfo(clientOf(other))),
          checks: createChecks(client, context.env),
          reviews: createReviews(client, people),
        };
      },
    };
  },
});
