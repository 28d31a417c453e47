import { chooseReviewers, dismissalOf, fewestReviewers, readableChange } from "larch/internal";
import {
  type ChangedFile,
  type CheckReport,
  type ContextSection,
  type Finding,
  type JudgedFinding,
  type PanelResult,
  plural,
  type Run,
  renderPrompt,
  type Tree,
} from "larch/plugin";
import { type Background, contextOf } from "./background.ts";
import type { Input } from "./input.ts";
import { seatOwnReviewers } from "./own-reviewers.ts";
import changePrompt from "./prompts/change.md" with { type: "text" };
import describedPrompt from "./prompts/described.md" with { type: "text" };
import laterRoundPrompt from "./prompts/later-round.md" with { type: "text" };
import outsiderPrompt from "./prompts/outsider.md" with { type: "text" };
import snippetsPrompt from "./prompts/snippets.md" with { type: "text" };
import unreadPrompt from "./prompts/unread.md" with { type: "text" };
import type { Subject } from "./types.ts";

/** What stays the same through the rounds of one review. */
export interface Review {
  input: Input;
  subject: Subject;
  tree: Tree;
  background: Background;
}

/** What one round is told that the others are not. */
export interface Extra {
  /** In place of the usual words on what is shown. */
  instructions?: string;
  /** In place of the input's, as after a fix. */
  checks?: CheckReport[];
  context?: ContextSection[];
}

const MAX_LISTED = 500;

/** One round of review: on a change, on a fix, or on described code. */
export async function reviewRound(
  run: Run,
  { input, subject, tree, background }: Review,
  changed: ChangedFile[] | undefined,
  earlier: JudgedFinding[],
  isFix: boolean,
  extra: Extra = {},
): Promise<PanelResult> {
  const { files, unread = [] } = changed ? await readableChange(await run.repository(), tree.head, changed) : {};
  const paths = files?.map(({ path }) => path) ?? subject.named ?? [];
  const own = seatOwnReviewers(background.userReviewers, background.repositoryReviewers, paths);
  const firstPrompt = files ? renderPrompt(changePrompt, { base: subject.base.slice(0, 12) }) : describedPrompt;
  const instructions = extra.instructions ?? (isFix ? laterRoundPrompt : firstPrompt);
  return run.panel("panel", {
    kind: files ? "change" : "piece of code",
    instructions: `${instructions}\n${subject.byOutsider ? outsiderPrompt : snippetsPrompt}`,
    documents: (files ?? [])
      .filter(({ patch }) => patch)
      .map(({ path, patch }) => ({ name: path, text: patch, diff: true })),
    unread,
    context: [
      ...contextOf(input, subject, background, extra.checks),
      ...(extra.context ?? []),
      files ? unshown(files, unread) : { heading: "Files that the description names", text: listed(paths) },
      { heading: "Files in another encoding", guidance: unreadPrompt, text: listed(unread) },
    ],
    tree,
    playground: !subject.byOutsider,
    reviewers: chooseReviewers(input.panel, files, own),
    fewest: fewestReviewers(files),
    size: input.panel,
    earlier,
    // A pull request's own commits must not be able to dismiss its findings.
    screen: (findings) => withoutDismissed(run, findings, input.pull === undefined ? undefined : subject.base),
  });
}

function unshown(files: ChangedFile[], unread: string[]): ContextSection {
  const lines = files
    .filter(({ path, patch }) => patch === "" && !unread.includes(path))
    .map(
      ({ path, kind, status }) => `${path} (${kind === "text" ? "notebook with the same source" : kind}, ${status})`,
    );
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
