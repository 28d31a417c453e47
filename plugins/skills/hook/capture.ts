import { relative } from "node:path";
import { DECISION_LIMITS, isWithin } from "larch/internal";
import { excerpt, type Host, parseJson, redact } from "larch/plugin";
import * as v from "valibot";
import { type ClaudeEvent, writtenFile } from "./event.ts";

const TRANSCRIPT_TAIL_BYTES = 1024 * 1024;

const Block = v.object({ type: v.string(), text: v.optional(v.string()) });
const Turn = v.object({
  type: v.picklist(["user", "assistant"]),
  message: v.object({ content: v.union([v.string(), v.array(Block)]) }),
});

/** Claude Code tells of a tool only once it has succeeded, so a plan that arrives here was approved. */
export async function journalToolUse(host: Host, event: ClaudeEvent): Promise<undefined> {
  const repository = await host.findRepository();
  if (!repository) return;
  const { journal } = await host.memory();
  const plan = event.tool_name === "ExitPlanMode" && (event.tool_response.plan ?? event.tool_input.plan);
  if (plan) return void (await journal.add({ kind: "plan", text: plan }));

  const written = writtenFile(host, event);
  if (!written || !isWithin(written, repository.root)) return;
  const file = relative(repository.root, written);
  const isIgnored = (await repository.tryGit(["check-ignore", "--quiet", "--", `./${file}`])).status === 0;
  if (!isIgnored)
    await journal.add({ kind: "edit", file, call: event.tool_use_id, reason: await lastRemark(event.transcript_path) });
}

/** What the model last said since the user's prompt, which is as near as an edit comes to having a reason. */
async function lastRemark(transcript: string | undefined): Promise<string> {
  if (!transcript) return "";
  const file = Bun.file(transcript);
  const tail = await file
    .slice(Math.max(0, file.size - TRANSCRIPT_TAIL_BYTES))
    .text()
    .catch(() => "");
  for (const line of tail.split("\n").reverse()) {
    const turn = parseJson(Turn, line);
    if (!turn) continue;
    const { content } = turn.message;
    const text = typeof content === "string" ? content : content.map((block) => block.text ?? "").join("\n");
    if (text.trim()) return turn.type === "assistant" ? excerpt(redact(text), DECISION_LIMITS.characters) : "";
  }
  return "";
}
