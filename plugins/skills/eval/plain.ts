import { commitMessages, createQuoteFinder, ReviewerReply, readableChange } from "larch/internal";
import { type Finding, type Run, renderPrompt, type Tree, untrusted } from "larch/plugin";
import plainPrompt from "./prompts/plain.md" with { type: "text" };
import type { Case } from "./types.ts";

const MAX_DIFF_CHARACTERS = 120_000;
const MAX_MESSAGES = 50;

/** What the panel must beat: one call with the diff and its purpose, with no brief and no vote. */
export async function reviewPlainly(run: Run, tree: Tree, { base, head, task }: Case): Promise<Finding[]> {
  const repository = await run.repository();
  const { files } = await readableChange(repository, head, await repository.diff(base, head));
  const diff = files.map(({ path, patch }) => `# ${path}\n${patch}`).join("\n");
  const most = Math.min(MAX_DIFF_CHARACTERS, (await run.promptBytesFor("reviewer")) / 2);
  const purpose = [task, ...(await commitMessages(repository, base, head, MAX_MESSAGES))].filter(Boolean).join("\n\n");
  const parts = [
    purpose && untrusted("purpose", purpose.slice(0, most / 4).toWellFormed()),
    untrusted("diff of the change", diff.slice(0, most).toWellFormed()),
    diff.length > most && `The diff is cut short. See the rest with \`git diff ${base} ${head}\`.`,
  ];
  const prompt = renderPrompt(plainPrompt, { change: parts.filter(Boolean).join("\n\n") });
  const { findings } = await run.agent("reviewer", { role: "reviewer", tree, prompt, reply: ReviewerReply });

  // No finding is dropped for its quote, which only mends its line.
  const placed: Finding[] = [];
  for (const finding of findings) {
    const text = (await repository.readFile(head, finding.file)) ?? "";
    placed.push({ ...finding, line: createQuoteFinder({ text })(finding.quote, finding.line) ?? finding.line });
  }
  return placed;
}
