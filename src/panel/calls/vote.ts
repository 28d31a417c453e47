import type { GenericSchema } from "valibot";
import type { Run } from "../../api/index.ts";
import type { VoteRequest, VoteResult } from "../../api/panel.ts";
import { renderPrompt, untrusted } from "../../safety/prompt.ts";
import { isSameId, orderFor, renderBallot, voteOn } from "../rules/ballot.ts";
import { groupSame, type Links } from "../rules/same-fault.ts";
import type { Seat } from "../rules/seating.ts";
import { tally } from "../rules/tally.ts";
import type { Motion, Reviewer, Vote } from "../rules/types.ts";
import { type Attendance, attend, describeLosses, requireQuorum } from "./attendance.ts";
import ballotPrompt from "./prompts/ballot.md" with { type: "text" };
import missingPrompt from "./prompts/missing-votes.md" with { type: "text" };
import { type Cast, FindingsVoterReply, VoterReply } from "./replies.ts";

/** The panel also says which vendor each voter starts with. */
export interface Poll extends VoteRequest {
  lenses: (Reviewer & Partial<Seat>)[];
}

interface Paper {
  voter: string;
  vendor: string;
  cast: Cast[];
}

/** Puts motions to voters side by side, each with its own lens and order. Stalls where nobody votes. */
export async function holdVote(run: Run, request: Poll): Promise<VoteResult> {
  if (request.motions.length === 0) return { tallies: [], degraded: [] };
  const { role = "voter" } = request;
  for (let attempt = 1; ; attempt++) {
    const suffix = attempt === 1 ? "" : `-${attempt}`;
    // The step fixes who was lost, so that a resume cannot come to other verdicts than those already acted on.
    const result = await run.step(`tally${suffix}`, async () => {
      const attendance = await poll(run.scope(`voter${suffix}`), request);
      requireQuorum(attendance);
      return count(request, attendance);
    });
    if (result.tallies.some(({ votes }) => votes.length > 0)) return result;
    await run.stall(`no-votes${suffix}`, {
      class: "vendor",
      code: "NO_VOTES",
      cause: `No ${role} cast a vote on anything on the ballot.`,
      hint: `Resume to ask again, or name other vendors for \`${role}\` under [roles].`,
    });
  }
}

/** A vote that the run can do without: where nobody answers, the result says so. */
export function askOpinion(run: Run, name: string, request: Poll): Promise<VoteResult> {
  return run.step(name, async () => count(request, await poll(run.scope("voter"), request)));
}

function poll(run: Run, request: Poll): Promise<Attendance<Paper>> {
  const { role = "voter", tree, web, playground, briefing, lenses, motions } = request;
  const reply: GenericSchema<unknown, { votes: Cast[] }> = request.ofFindings ? FindingsVoterReply : VoterReply;
  const shared = `${briefing}\n\n`;
  const common = { role, tree, web, playground, shared, reply };
  return attend(
    lenses.map(({ name, brief, spread }, seat) => ({
      who: `The ${name} ${role}`,
      async call() {
        const ordered = orderFor(motions, seat, lenses.length, (motion) => motion.group ?? motion);
        const ballot = untrusted("ballot", renderBallot(ordered));
        const prompt = shared + renderPrompt(ballotPrompt, { ballot, lens: brief.trim() });
        const { reply: first, vendor } = await run.call(name, { ...common, prompt, spread: spread ?? seat });
        const missing = skipped(motions, first.votes);
        if (missing.length === 0) return { voter: name, vendor, cast: first.votes };

        // In a call of its own, so that the votes already cast count whatever comes of it.
        const again = `${prompt}\n${renderPrompt(missingPrompt, { ids: missing.join(", ") })}`;
        const call = () => run.agent(`${name}-again`, { ...common, prompt: again, vendor });
        const [second] = (await attend([{ who: name, call }])).present;
        const late = missing.flatMap((id) => voteOn(id, second?.votes ?? []) ?? []);
        return { voter: name, vendor, cast: [...first.votes, ...late] };
      },
    })),
  );
}

function count({ role = "voter", motions, ofFindings }: Poll, attendance: Attendance<Paper>): VoteResult {
  const papers = attendance.present;
  const ids = motions.map(({ id }) => id);
  const tallies = ids.map((id) => {
    const votes = papers.flatMap(({ voter, vendor, cast }): Vote[] => {
      const own = voteOn(id, cast);
      if (!own) return [];
      const { vote, severity, reason, scope } = own;
      return [{ voter, vendor, vote, severity, reason, ...(scope && { scope }) }];
    });
    return { id, verdict: tally(votes, papers.length), votes };
  });
  const abstentions = papers.flatMap(({ voter, cast }) => {
    const missing = skipped(motions, cast);
    return missing.length > 0 ? [`The ${voter} ${role} cast no vote on ${missing.join(", ")}.`] : [];
  });
  const degraded = [...describeLosses(attendance), ...abstentions];
  if (!ofFindings) return { tallies, degraded };
  return {
    tallies,
    degraded,
    same: groupSame(
      ids,
      papers.map(({ cast }) => linksIn(ids, cast)),
    ),
  };
}

function skipped(motions: Motion[], cast: Cast[]): string[] {
  return motions.filter(({ id }) => !voteOn(id, cast)).map(({ id }) => id);
}

function linksIn(ids: string[], cast: Cast[]): Links {
  return ids.flatMap((id): Links => {
    const written = voteOn(id, cast)?.same_as;
    const other = written && ids.find((one) => isSameId(written, one));
    return other ? [[id, other]] : [];
  });
}
