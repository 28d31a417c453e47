import { commitMessages, readGuidelines } from "larch/internal";
import { type CheckReport, type ContextSection, excerpt, type Run } from "larch/plugin";
import type { Input } from "./input.ts";
import { type OwnReviewer, readRepositoryReviewers, readUserReviewers } from "./own-reviewers.ts";
import claimsPrompt from "./prompts/claims.md" with { type: "text" };
import decisionsPrompt from "./prompts/decisions.md" with { type: "text" };
import earlierWorkPrompt from "./prompts/earlier-work.md" with { type: "text" };
import guidelinesPrompt from "./prompts/guidelines.md" with { type: "text" };
import type { Subject } from "./types.ts";

export interface Background {
  guidelines: string;
  /** Those that the base records. */
  decisions: string;
  /** Those that the change itself records. */
  ownDecisions: string;
  messages: string;
  userReviewers: OwnReviewer[];
  repositoryReviewers: OwnReviewer[];
  /** The repository's reviewers that could not be read. */
  broken: string[];
}

const MAX_MESSAGES = 50;
const MAX_MESSAGE_CHARACTERS = 16_000;
const MAX_OUTPUT_CHARACTERS = 2000;

/** Live state: call it inside a step. */
export async function readBackground(run: Run, { base, head }: Subject, files: string[]): Promise<Background> {
  const repository = await run.repository();
  const [guidelines, { before, since }, messages, userReviewers, { reviewers, broken }] = await Promise.all([
    readGuidelines(repository, base, files),
    run.memory().then((memory) => memory.recallAround({ base, head, files })),
    commitMessages(repository, base, head, MAX_MESSAGES),
    readUserReviewers(run),
    readRepositoryReviewers(run, base),
  ]);
  for (const problem of broken) run.warn(problem);
  const share = Math.floor(MAX_MESSAGE_CHARACTERS / Math.max(1, messages.length));
  const cut = (text: string): string => (text.length > share ? `${text.slice(0, share).toWellFormed()}…` : text);
  return {
    guidelines,
    decisions: before,
    ownDecisions: since,
    messages: messages.map(cut).join("\n\n---\n\n"),
    userReviewers,
    repositoryReviewers: reviewers,
    broken,
  };
}

/** What the panel is told beside the code. All that the change's author wrote is marked as a claim. */
export function contextOf(
  input: Input,
  subject: Subject,
  background: Background,
  checks: CheckReport[] = input.checks ?? [],
): ContextSection[] {
  const claims = [
    ["Commit messages", background.messages],
    ["The coder's summary", input.summary],
    ["Decisions that this work records", background.ownDecisions],
  ].flatMap(([heading, text]) => (text?.trim() ? `# ${heading}\n\n${text.trim()}` : []));
  return [
    { heading: "The project's guidelines", guidance: guidelinesPrompt, text: background.guidelines },
    { heading: "Earlier decisions", guidance: decisionsPrompt, text: background.decisions },
    { heading: "Earlier work on this branch", guidance: earlierWorkPrompt, text: input.earlierWork ?? "" },
    { heading: "What the work is meant to do", text: subject.task ?? "" },
    { heading: "What the user wants reviewed", text: input.described ?? "" },
    { heading: "What its author claims", guidance: claimsPrompt, text: claims.join("\n\n") },
    {
      heading: "The checks",
      guidance: "larch ran these on this code. One that passes shows only that what it tests is right.",
      text: checks.map(renderCheck).join("\n"),
    },
  ];
}

function renderCheck({ command, passed, failed_before, output }: CheckReport): string {
  if (passed) return `passed: ${excerpt(command, 300)}`;
  const tail = output.slice(-MAX_OUTPUT_CHARACTERS).toWellFormed().trim().replace(/^/gm, "    ");
  return `failed${failed_before ? ", and did before this work" : ""}: ${excerpt(command, 300)}\n${tail}`;
}
