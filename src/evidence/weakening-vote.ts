import type { Run, Tree } from "../api/index.ts";
import { excerpt } from "../base/text.ts";
import type { Repository } from "../git/types.ts";
import { askOpinion } from "../panel/calls/vote.ts";
import { seatVoters } from "../panel/rules/seating.ts";
import type { Motion, PanelSize } from "../panel/rules/types.ts";
import { renderPrompt, untrusted } from "../safety/prompt.ts";
import { describeLoss } from "./policy.ts";
import weakenedPrompt from "./prompts/weakened.md" with { type: "text" };
import lensPrompt from "./prompts/weakened-lens.md" with { type: "text" };
import type { Dossier, Weakening } from "./types.ts";

/** Files past these get no vote, and so stay in doubt. */
const MAX_MOTIONS = 100;
const MAX_LISTED = 100;
/** All diffs of one ballot share this. */
const DIFF_CHARACTERS = 60_000;
const LENSES = ["first", "second", "third"].map((name) => ({ name, brief: lensPrompt }));

/** Has the panel say which of the lost tests and narrowed checks the task needed. With none, it calls nobody. */
export async function voteOnWeakenings(
  run: Run,
  dossier: Dossier,
  { tree, task, size }: { tree: Tree; task?: string; size: PanelSize },
): Promise<void> {
  const open = dossier.weakenings.filter(({ needed }) => needed === undefined);
  const groups = [...Map.groupBy(open, ({ from, file }) => `${from} ${file}`).values()].slice(0, MAX_MOTIONS);
  if (groups.length === 0) return;

  const { motions, lenses } = await run.step("ballot", async () => {
    const repository = await run.repository();
    const motions: Motion[] = [];
    for (const [at, group] of groups.entries())
      motions.push(await motionOf(repository, `W${at + 1}`, group, DIFF_CHARACTERS / groups.length));
    const { first } = seatVoters(size, LENSES, await run.modelsFor("voter"));
    return { motions, lenses: first.map((seat) => ({ ...seat, brief: lensPrompt })) };
  });
  const accepted = dossier.findings
    .filter(({ state }) => state === "open" || state === "fixed")
    .map(({ title, file, body }) => `${title} (${file})\n${excerpt(body, 600)}`);
  const context = [
    `## The task\n\n${task ? untrusted("task", task) : "None was given: `git log` says what the work is for."}`,
    accepted.length > 0 && `## Findings that the panel has accepted\n\n${untrusted("findings", accepted.join("\n\n"))}`,
  ];
  const briefing = renderPrompt(weakenedPrompt, { context: context.filter(Boolean).join("\n\n") }).trim();
  const { tallies } = await askOpinion(run, "tally", { tree, briefing, lenses, motions });
  for (const [at, { verdict, votes }] of tallies.entries())
    for (const weakening of votes.length > 0 ? (groups[at] ?? []) : []) weakening.needed = verdict === "accepted";
}

async function motionOf(repository: Repository, id: string, group: Weakening[], room: number): Promise<Motion> {
  const [{ from, to, file }] = group as [Weakening];
  const args = ["--literal-pathspecs", "diff-tree", "-p", "--no-ext-diff", "--no-textconv", from, to, "--", file];
  const { stdout: diff } = await repository.tryGit(args);
  const lost = group.slice(0, MAX_LISTED).map((one) => `- An agent ${describeLoss(one)}`);
  const shown = diff.length > room ? `${diff.slice(0, room).toWellFormed()}\n…` : diff;
  return { id, title: `The loss in ${file} is needed`, text: `${lost.join("\n")}\n\n${shown}` };
}
