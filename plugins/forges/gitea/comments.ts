import type { Discussions } from "larch/plugin";
import * as v from "valibot";
import { CommentReply, listOf, type Place, Prose, toComment } from "./replies.ts";

const Comment = v.pipe(CommentReply, v.transform(toComment));
const Placed = v.object({ ...CommentReply.entries, issue_url: Prose, pull_request_url: Prose });

/** Issues and pull requests share these calls. */
export function createComments({ repo }: Place, kind: "issue" | "pull"): Discussions["comments"] {
  return {
    list: (number) => repo.list("GET /issues/{number}/comments", { number }, listOf(Comment)),
    async since(time) {
      const replies = await repo.list("GET /issues/comments", { since: time.toISOString() }, listOf(Placed));
      return replies.flatMap((reply) => {
        const parent = kind === "pull" ? reply.pull_request_url : reply.issue_url;
        return parent ? { ...toComment(reply), number: Number(parent.split("/").at(-1)) } : [];
      });
    },
    create: (number, body) => repo.ask("POST /issues/{number}/comments", { number, body }, Comment),
    edit: (id, body) => repo.ask("PATCH /issues/comments/{id}", { id, body }, Comment),
    remove: (id) => repo.send("DELETE /issues/comments/{id}", { id }),
    react: (id, content) => repo.send("POST /issues/comments/{id}/reactions", { id, content }),
  };
}
