import { isGrave, NEEDS_PERSON } from "larch/internal";
import {
  excerpt,
  type FiledIssue,
  type IssueOutcome,
  isForgeFault,
  messageOf,
  plural,
  publishable,
  type Result,
  type Run,
  type Tree,
} from "larch/plugin";
import { summarise } from "./summary.ts";
import type { Built, Task } from "./types.ts";

interface Cargo {
  task: Task;
  built: Built;
  closes?: number;
  /** Paragraphs that the pull request's reader must not miss. */
  notes?: string[];
}

/** Files what the panel deferred, and hands the branch to `ship`. */
export async function ship(run: Run, tree: Tree, { task, built, closes, notes = [] }: Cargo): Promise<Result> {
  // The pull request may not mention it, so nobody there could stop the merge.
  const hole = built.findings.find(
    ({ state, focus, severity }) => state === "open" && focus === "security" && severity === "major",
  );
  if (hole && task.ship?.merge) {
    const cause = `The review left a major security finding in this change open: ${hole.id} ${hole.title}`;
    const otherwise = run.options.queued
      ? `Drop it with \`larch queue cancel ${run.id}\``
      : `Commit a fix to ${tree.branch}`;
    const hint = `${otherwise}, or resume to merge it as it is.`;
    await run.stall("open-security", { class: NEEDS_PERSON, code: "OPEN_SECURITY_FINDING", cause, hint });
  }
  // On a fork's parent larch is a guest, and files nothing.
  const filed = task.ship?.forked ? [] : await fileDeferred(run, built, closes);
  run.report({ filed });
  const details = [...notes, ...describeReview(built, filed)].join("\n\n");
  const plan = task.issue ? task.plan : task.text === task.title ? undefined : task.text;
  const account = { title: task.title, summary: built.summary, details, plan, closes };
  const { dossier, evidence } = built.verdict;
  // The user has resumed past the stall above.
  const accepted = evidence.doubts.filter(({ code, security }) => hole && security && code === "OPEN_FINDING");
  const continued = task.earlier !== undefined;
  const shipped = await run.skill("ship", {
    ...task.ship,
    tree,
    continued,
    account,
    task: task.text,
    dossier,
    accepted,
  });
  return summarise(run, tree, built, { ...shipped, filed });
}

async function fileDeferred(run: Run, { findings }: Built, source: number | undefined): Promise<FiledIssue[]> {
  const origin = `larch's review panel found this${source ? ` during the work on #${source}` : ""}, outside that change's scope.`;
  const drafts = publishable(findings.filter(({ state }) => state === "deferred")).map(
    ({ title, body, file, line }) => ({
      title,
      body: `${body}\n\nIn \`${file}:${line}\`.\n\n${origin}`,
    }),
  );
  if (drafts.length === 0) return [];
  try {
    return (await run.skill<IssueOutcome>("issue", { drafts })).issues;
  } catch (error) {
    // As where the repository has its issues switched off. The pull request lists them instead.
    if (!isForgeFault(error, "not_found")) throw error;
    run.warn(`The out-of-scope findings are not filed. ${messageOf(error)}`);
    return [];
  }
}

/** Even the counts leave out the security findings that may not be published. */
function describeReview({ findings, rounds, degraded, out_of_scope }: Built, filed: FiledIssue[]): string[] {
  const shown = publishable(findings);
  const inState = (wanted: string) => shown.filter(({ state }) => state === wanted);
  const tally = ["fixed", "open", "deferred", "declined"]
    .map((state) => `${inState(state).length} ${state}`)
    .join(", ");
  const listOf = (heading: string, items: string[]): string[] =>
    items.length === 0 ? [] : [`**${heading}:**\n${items.map((item) => `- ${excerpt(item, 400)}`).join("\n")}`];
  const unfiled = [...(filed.length === 0 ? inState("deferred") : []), ...publishable(out_of_scope)];
  return [
    `**Review:** ${plural(shown.length, "finding")} in ${plural(rounds, "round")}: ${tally}.${degraded.length > 0 ? " The panel was short of members." : ""}`,
    ...listOf(
      "Accepted, and still open",
      // The table of evidence has the graver ones, and follows what becomes of them.
      inState("open")
        .filter((finding) => !isGrave(finding))
        .map(({ severity, title, file, line, note = "" }) => `${severity}: ${title} (${file}:${line}) ${note}`),
    ),
    ...listOf(
      "Filed as out of scope",
      filed.map(({ number }) => `#${number}`),
    ),
    ...listOf(
      "Noticed, and left alone",
      unfiled.map(({ title }) => title),
    ),
  ];
}
