import pLimit from "p-limit";
import type { Run } from "../../api/index.ts";
import type { PanelRequest } from "../../api/panel.ts";
import { renderPrompt } from "../../safety/prompt.ts";
import { motionOf, neighbourhoods, packBallots, renderBallot } from "../rules/ballot.ts";
import { needsOpinion } from "../rules/ruling.ts";
import { jointClaim, votesOnFault } from "../rules/same-fault.ts";
import { seatVoters } from "../rules/seating.ts";
import { splitSubject } from "../rules/split.ts";
import { type Finding, type Reviewer, SEVERITIES, type Vote } from "../rules/types.ts";
import { settleAll } from "./attendance.ts";
import { partLength, renderBriefing } from "./briefing.ts";
import fidelity from "./prompts/lens-fidelity.md" with { type: "text" };
import pragmatism from "./prompts/lens-pragmatism.md" with { type: "text" };
import validity from "./prompts/lens-validity.md" with { type: "text" };
import voterPrompt from "./prompts/voter.md" with { type: "text" };
import { askOpinion, holdVote } from "./vote.ts";

export type Entry = Finding & { id: string; repeats?: string };

/** One fault: the entries that reported it, the best-supported first, and each voter's vote on it. */
export interface Fault {
  entries: [Entry, ...Entry[]];
  votes: Vote[];
}

interface Judgement {
  faults: Fault[];
  degraded: string[];
}

/** A voter checks each finding against the code, and does that less well the longer the ballot is. */
const BALLOT_LENGTH = 50;
/** A small context gets shorter ballots: a finding of usual length, and as much again of the subject, take this. */
const BYTES_PER_FINDING = 3000;

const LENSES: Reviewer[] = [
  { name: "validity", brief: validity },
  { name: "fidelity", brief: fidelity },
  { name: "pragmatism", brief: pragmatism },
];

/** The entries are in order of place. */
export async function judge(run: Run, request: PanelRequest, entries: Entry[]): Promise<Judgement> {
  if (entries.length === 0) return { faults: [], degraded: [] };
  const bytes = await run.promptBytesFor("voter");
  // The step keeps the ballots and the seats the same on a resume, whichever vendors are ready by then.
  const { length, candidates } = await run.step("voters", async () => ({
    length: Math.min(BALLOT_LENGTH, Math.ceil(bytes / BYTES_PER_FINDING)),
    candidates: await run.modelsFor("voter"),
  }));
  const seats = seatVoters(request.size, LENSES, candidates);
  const ballots = packBallots(neighbourhoods(entries, length), length);
  // Under a budget one ballot is held at a time, so that no more than one round of voters can pass it.
  const limit = pLimit(run.options.budget === undefined ? ballots.length : 1);
  const results = await settleAll(
    ballots.map((ballot, index) => {
      const briefing = briefingFor(request, ballot.flat(), bytes);
      const own = ballots.length === 1 ? run : run.scope(`ballot-${index + 1}`);
      return limit(decide, own, request, seats, briefing, ballot);
    }),
  );
  return { faults: results.flatMap(({ faults }) => faults), degraded: results.flatMap(({ degraded }) => degraded) };
}

/** Votes on one ballot, joins the entries that are one fault, and gets further opinions where they are due. */
async function decide(
  run: Run,
  { kind, tree, web, playground }: PanelRequest,
  seats: ReturnType<typeof seatVoters>,
  briefing: string,
  ballot: Entry[][],
): Promise<Judgement> {
  const job = renderPrompt(voterPrompt, { kind }).trim();
  const common = { tree, web, playground, ofFindings: true, briefing: `${briefing}\n${job}` };
  const motions = ballot.flatMap((near) => near.map((entry) => ({ ...motionOf(entry), group: near[0]?.id })));
  const vote = await holdVote(run, { ...common, lenses: seats.first, motions });
  const votesOn = ({ id }: Entry): Vote[] => vote.tallies.find((one) => one.id === id)?.votes ?? [];
  const faults = (vote.same ?? [])
    .flatMap((ids) => apartByRepeat(ballot.flat().filter(({ id }) => ids.includes(id))))
    .map((entries) => faultOf(entries, votesOn));

  const degraded = [...vote.degraded];
  for (const seat of seats.further) {
    const open = faults.filter(({ entries, votes }) => needsOpinion(jointClaim(entries), votes));
    if (open.length === 0) break;
    const contested = open.map(({ entries: [lead, ...also] }) => motionOf(lead, also));
    const opinion = await askOpinion(run, seat.name, { ...common, lenses: [seat], motions: contested });
    for (const [at, fault] of open.entries()) fault.votes.push(...(opinion.tallies[at]?.votes ?? []));
    degraded.push(...opinion.degraded);
  }
  return { faults, degraded };
}

/** Entries that raise two earlier findings again stay two, or one of those would pass for mended. */
function apartByRepeat(entries: Entry[]): Entry[][] {
  const first = entries.find(({ repeats }) => repeats)?.repeats;
  return [...Map.groupBy(entries, ({ repeats = first }) => repeats).values()];
}

function faultOf(entries: Entry[], votesOn: (entry: Entry) => Vote[]): Fault {
  const support = (entry: Entry): number => votesOn(entry).filter(({ vote }) => vote === "yes").length;
  const ranked = entries.toSorted(
    (a, b) => support(b) - support(a) || SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
  return { entries: ranked as Fault["entries"], votes: votesOnFault(ranked.flatMap(votesOn)) };
}

/** Of a subject too large for one prompt, voters get the pieces that the ballot quotes, as far as those fit. */
function briefingFor(request: PanelRequest, ballot: Entry[], bytes: number): string {
  const beside = [voterPrompt, ...LENSES.map(({ brief }) => brief), renderBallot(ballot.map((one) => motionOf(one)))];
  const length = partLength(request, bytes, beside);
  const parts = splitSubject(request.documents, length);
  if (parts.length === 1) return renderBriefing(request, request.documents);
  const named = parts.flat().filter(({ name }) => ballot.some(({ file }) => file === name));
  const quoted = named.filter(({ text }) =>
    ballot.some(({ quote }) => text.includes(quote.trim().split("\n")[0] ?? "")),
  );
  const [shown = []] = splitSubject([...new Set([...quoted, ...named])], length);
  const note = `The ${request.kind} is too large to show whole. These pieces bear on the ballot; read the files for the rest.`;
  return renderBriefing(request, shown, note);
}
