import type { ChangeRequest, Run } from "../api/index.ts";
import type { WriterReply } from "../api/writer-reply.ts";
import { excerpt, printable } from "../base/text.ts";
import type { CommitResult } from "../git/types.ts";
import { createDecision, uniqueById } from "../memory/decision.ts";
import { withDecisionTrailers } from "../memory/trailers.ts";
import { type PublicText, redact } from "../safety/redact.ts";

export type Commit = (name: string, message: PublicText) => Promise<CommitResult>;

const MAX_MESSAGE = 10_000;
/** Only larch writes these, from decisions that it has checked. */
const LORE_TRAILER = /^(?:Lore-id|Supersedes):.*$/gim;

/** A writer that was called several times has said its piece over all of its replies. */
export function joinReplies(replies: WriterReply[]): WriterReply {
  const distinct = <Item>(items: Item[], name: (item: Item) => string): Item[] => [
    ...new Map(items.map((item) => [name(item), item])).values(),
  ];
  return {
    ...(replies.at(-1) as WriterReply),
    commit_message: replies.findLast(({ commit_message }) => commit_message.trim())?.commit_message ?? "",
    out_of_scope: distinct(
      replies.flatMap((reply) => reply.out_of_scope),
      ({ title }) => title,
    ),
    decisions: distinct(
      replies.flatMap((reply) => reply.decisions),
      ({ intent }) => intent,
    ),
  };
}

/** Commits with the decisions as trailers, and puts them in a note on the commit. */
export async function commitWithDecisions(
  run: Run,
  name: string,
  { request, reply, paths }: { request: ChangeRequest; reply: WriterReply; paths: string[] },
  commit: Commit,
): Promise<CommitResult> {
  const drafts = [...(request.decisions ?? []), ...reply.decisions].filter(({ intent }) => intent.trim());
  const decisions = uniqueById(
    drafts.map((draft) => createDecision({ ...draft, files: draft.files?.length ? draft.files : paths })),
  );
  const written = redact(printable(reply.commit_message)).replace(LORE_TRAILER, "").trim().slice(0, MAX_MESSAGE);
  const message = written.toWellFormed() || excerpt(`Change ${paths.slice(0, 5).join(", ")}`, 72);
  const result = await commit(name, redact(withDecisionTrailers(message, decisions)));
  if (result.status === "committed" && request.tree.branch && decisions.length > 0) {
    await run.step(`${name}-note`, async () => (await run.memory()).note(result.commit, decisions));
  }
  return result;
}
