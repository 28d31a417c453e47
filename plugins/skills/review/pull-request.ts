import { stands, withoutMarkers } from "larch/internal";
import { type Finding, LarchError, plural, publishable, type ReviewOutcome, type Run, redact } from "larch/plugin";
import { renderComment } from "./report/markdown.ts";
import type { Subject } from "./types.ts";

/** Fetches its commits, and moves no ref of the user's. */
export async function fetchPull(run: Run, number: number): Promise<Subject> {
  const [forge, repository] = await Promise.all([run.forge(), run.repository()]);
  const pull = await forge.pulls.get(number);
  const head = await forge.pulls.fetchHead(pull);
  const tip = await forge.remote.fetch(`refs/heads/${pull.base.branch}`);
  // Once it is merged, the branch holds the pull request's own commits.
  const target = (pull.state === "open" ? tip : undefined) ?? pull.base.commit;
  const { status, stdout } = await repository.tryGit(["merge-base", "--end-of-options", target, head ?? ""]);
  if (!head || status !== 0) {
    const message = `Cannot find where pull request #${number} forked from ${pull.base.branch}.`;
    throw new LarchError("NO_MERGE_BASE", message, "In a shallow clone, run `git fetch --unshallow` first.");
  }
  const byOutsider = !(await forge.pulls.people.trusts(pull.author));
  return { base: stdout.trim(), head, task: `${pull.title}\n\n${withoutMarkers(pull.body)}`.trim(), byOutsider };
}

/** Posts one review with the accepted findings that are not there yet, and gives their number. */
export async function postReview(
  run: Run,
  number: number,
  { head, findings, degraded }: ReviewOutcome,
  openSecurity: boolean,
): Promise<number> {
  const shown = publishable(findings.filter(stands), { openSecurity });
  const places: string[] = [];
  for (const finding of shown) places.push(await placeOf(run, head, finding));
  const notes = shown.map((finding, index) => ({
    key: `${places[index]}\n${places.slice(0, index).filter((place) => place === places[index]).length}`,
    path: finding.file,
    line: finding.line,
    text: redact(renderComment(finding)),
  }));
  const caveat = degraded.length > 0 ? " The panel was incomplete, so it may have missed more." : "";
  const summary = redact(`larch's panel accepted ${plural(shown.length, "finding")} on ${head}.${caveat}`);
  return (await run.forge()).reviews.post(number, { commit: head, summary, notes });
}

/** What tells a finding from others, although its wording differs in each run and its line moves with each push. */
async function placeOf(run: Run, head: string, { file, line, focus }: Finding): Promise<string> {
  const text = (await (await run.repository()).readFile(head, file)) ?? "";
  const lines = text.split("\n", line).map((one) => one.replace(/\s+/g, ""));
  const own = lines.at(-1);
  return [file, focus, own, lines.filter((one) => one === own).length].join("\n");
}
