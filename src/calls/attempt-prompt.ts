import type { AgentCall } from "../api/index.ts";
import { renderPrompt, untrusted } from "../safety/prompt.ts";
import type { Unanswered } from "./call-state.ts";
import inheritedPrompt from "./prompts/inherited.md" with { type: "text" };
import invalidPrompt from "./prompts/invalid.md" with { type: "text" };
import notePrompt from "./prompts/note.md" with { type: "text" };
import strayedPrompt from "./prompts/strayed.md" with { type: "text" };

/** The call's prompt, with the user's note and what went wrong in the attempts before. */
export function attemptPrompt<Reply>(
  { prompt, tree }: AgentCall<Reply>,
  state: Unanswered<Reply>,
  note?: string,
): string {
  const invalid = state.failures.findLast(({ kind }) => kind === "invalid");
  return [
    prompt,
    note && renderPrompt(notePrompt, { note: untrusted("note", note) }),
    state.phase === "sentBack" &&
      renderPrompt(strayedPrompt, { paths: untrusted("paths", state.paths.join("\n")), tree: tree?.path ?? "" }),
    !invalid && state.keptWork && state.start !== tree?.checkpoint && inheritedPrompt,
    invalid && renderPrompt(invalidPrompt, { problems: untrusted("faults", invalid.tail ?? "") }),
  ]
    .filter(Boolean)
    .join("\n\n");
}
