import type { Discussions } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";
import { type People, toComment } from "./people.ts";
import { CommentReply } from "./replies.ts";

const PlacedReply = v.object({ ...CommentReply.entries, issue_url: v.string() });

/** Issues and pull requests share these calls. Only a comment's link tells which of them it is on. */
export function createComments(client: Client, people: People, kind: "issues" | "pull"): Discussions["comments"] {
  const Comment = v.pipe(
    CommentReply,
    v.transform((reply) => toComment(reply, people)),
  );
  return {
    list: (number) => client.list("GET /issues/{number}/comments", { number }, Comment),
    async since(time) {
      const replies = await client.list("GET /issues/comments", { since: time.toISOString() }, PlacedReply);
      return replies
        .filter(({ html_url }) => /\/pull\/\d+#/.test(html_url) === (kind === "pull"))
        .map((reply) => ({ ...toComment(reply, people), number: Number(reply.issue_url.split("/").at(-1)) }));
    },
    create: (number, body) => client.ask("POST /issues/{number}/comments", { number, body }, Comment),
    edit: (id, body) => client.ask("PATCH /issues/comments/{id}", { id, body }, Comment),
    remove: (id) => client.send("DELETE /issues/comments/{id}", { id }),
    react: (id, content) => client.send("POST /issues/comments/{id}/reactions", { id, content }),
  };
}
