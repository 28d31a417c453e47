import { FileFacts } from "larch/internal";
import { type Run, renderPrompt, untrusted } from "larch/plugin";
import * as v from "valibot";
import { AnswerReply, checkAnswer, evidenceOf, type Finding, type Inquiry, requireRead } from "./evidence.ts";
import askPrompt from "./prompts/ask.md" with { type: "text" };
import toolsPrompt from "./prompts/tools.md" with { type: "text" };

/** The local vendor reads the user's own files, through tools that obey the policy and record what they show. */
export async function askInPlace(run: Run, inquiry: Inquiry, vendor: string): Promise<Finding> {
  const { question, policy, named } = inquiry;
  const { reply, facts } = await run.call("asker", {
    role: "asker",
    vendor,
    prompt: renderPrompt(askPrompt, { question: untrusted("question", question), files: toolsPrompt.trim() }),
    reply: AnswerReply,
    check: ({ answer }) => checkAnswer(answer),
    options: { policy, read_first: named.map(({ real }) => real), prose_field: "answer" },
  });
  const { seen, refused } = v.parse(FileFacts, facts);
  const evidence = evidenceOf(seen);
  requireRead(run, inquiry, evidence, refused);
  return { answer: reply.answer.trim(), evidence };
}
