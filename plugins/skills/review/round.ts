import { chooseReviewers, dismissalOf, readGuidelines } from "larch/internal";
import {
  type ChangedFile,
  type ContextSection,
  type Finding,
  type JudgedFinding,
  type PanelResult,
  plural,
  type Run,
  type Tree,
} from "larch/plugin";
import type { Input } from "./input.ts";
import { type OwnReviewer, readRepositoryReviewers, readUserReviewers, seatOwnReviewers } from "./own-reviewers.ts";
import changePrompt from "./prompts/change.md" with { type: "text" };
import decisionsPrompt from "./prompts/decisions.md" with { type: "text" };
import describedPrompt from "./prompts/described.md" with { type: "text" };
import guidelinesPrompt from "./prompts/guidelines.md" with { type: "text" };
import laterRoundPrompt from "./prompts/later-round.md" with { type: "text" };
import type { Subject } from "./types.ts";

/** What stays the same through the rounds of one review. */
export interface Review {
  input: Input;
  subject: Subject;
  tree: Tree;
  background: Background;
}

interface Background {
  guidelines: string;
  decisions: string;
  userReviewers: OwnReviewer[];
  repositoryReviewers: OwnReviewer[];
  /** The repository's reviewers that could not be read. */
  broken: string[];
}

const MAX_LISTED = 500;

/** Live state: call it inside a step. */
export async function readBackground(run: Run, { base, head }: Subject, files: string[]): Promise<Background> {
  const [guidelines, decisions, userReviewers, { reviewers, broken }] = await Promise.all([
    run.repository().then((repository) => readGuidelines(repository, base)),
    run.memory().then((memory) => memory.recall({ at: head, files })),
    readUserReviewers(run),
    readRepositoryReviewers(run, base),
  ]);
  for (const problem of broken) run.warn(problem);
  return { guidelines, decisions, userReviewers, repositoryReviewers: reviewers, broken };
}

/** One round of review: on a change, on a fix, or on described code. */
export function reviewRound(
  run: Run,
  { input, subject, tree, background }: Review,
  files: ChangedFile[] | undefined,
  earlier: JudgedFinding[],
  isFix: boolean,
): Promise<PanelResult> {
  const paths = files?.map(({ path }) => path) ?? subject.named ?? [];
  const own = seatOwnReviewers(background.userReviewers, background.repositoryReviewers, paths);
  const firstPrompt = files ? changePrompt : describedPrompt;
  const context: ContextSection[] = [
    { heading: "The project's guidelines", guidance: guidelinesPrompt, text: background.guidelines },
    { heading: "What the work is meant to do", text: subject.task ?? "" },
    { heading: "What the user wants reviewed", text: input.described ?? "" },
    { heading: "Earlier decisions", guidance: decisionsPrompt, text: background.decisions },
    files ? unshown(files) : { heading: "Files that the description names", text: listed(paths) },
  ];
  return run.panel("panel", {
    kind: files ? "change" : "piece of code",
    instructions: isFix ? laterRoundPrompt : firstPrompt,
    documents: (files ?? [])
      .filter(({ kind }) => kind === "text")
      .map(({ path, patch }) => ({ name: path, text: patch, diff: true })),
    context,
    tree,
    reviewers: chooseReviewers(input.panel, files, own),
    size: input.panel,
    earlier,
    // A pull request's own commits must not be able to dismiss its findings.
    screen: (findings) => withoutDismissed(run, findings, input.pull === undefined ? undefined : subject.base),
  });
}

function unshown(files: ChangedFile[]): ContextSection {
  const lines = files
    .filter(({ kind }) => kind !== "text")
    .map(({ path, kind, status }) => `${path} (${kind}, ${status})`);
  const guidance = "These changed too, and their diffs are left out. Open one where it bears on your job.";
  return { heading: "Files not shown", guidance, text: listed(lines) };
}

function listed(lines: string[]): string {
  const rest = lines.length - MAX_LISTED;
  return [...lines.slice(0, MAX_LISTED), ...(rest > 0 ? [`and ${rest} more`] : [])].join("\n");
}

async function withoutDismissed(run: Run, findings: Finding[], at?: string): Promise<Finding[]> {
  const dismissals = await (await run.memory()).dismissals([...new Set(findings.map(({ file }) => file))], at);
  const kept = findings.filter((finding) => !dismissalOf(finding, dismissals));
  const count = findings.length - kept.length;
  if (count > 0) run.info(`Left out ${plural(count, "finding")} that you dismissed before.`);
  return kept;
}
