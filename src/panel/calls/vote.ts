import type { Run } from "../../api/index.ts";
import type { VoteRequest, VoteResult } from "../../api/panel.ts";
import { renderPrompt, untrusted } from "../../safety/prompt.ts";
import { orderFor, renderBallot, voteOn } from "../rules/ballot.ts";
import { tally } from "../rules/tally.ts";
import { attend, describeLosses, requireQuorum } from "./attendance.ts";
import ballotPrompt from "./prompts/ballot.md" with { type: "text" };
import { VoterReply } from "./replies.ts";

/** Puts motions to voters side by side, each with its own lens and order. Stalls where nobody votes. */
export async function holdVote(run: Run, request: VoteRequest): Promise<VoteResult> {
  if (request.motions.length === 0) return { tallies: [], degraded: [] };
  const { role = "voter" } = request;
  for (let attempt = 1; ; attempt++) {
    const suffix = attempt === 1 ? "" : `-${attempt}`;
    // The step fixes who was lost, so that a resume cannot come to other verdicts than those already acted on.
    const result = await run.step(`tally${suffix}`, () => poll(run.scope(`voter${suffix}`), role, request));
    if (result.tallies.some(({ votes }) => votes.length > 0)) return result;
    await run.stall(`no-votes${suffix}`, {
      class: "vendor",
      code: "NO_VOTES",
      cause: `No ${role} cast a vote on anything on the ballot.`,
      hint: `Resume to ask again, or name other vendors for \`${role}\` under [roles].`,
    });
  }
}

async function poll(run: Run, role: string, request: VoteRequest): Promise<VoteResult> {
  const { tree, web, briefing, lenses, motions } = request;
  const attendance = await attend(
    lenses.map(({ name, brief }, seat) => ({
      who: `The ${name} ${role}`,
      async call() {
        const ballot = untrusted("ballot", renderBallot(orderFor(motions, seat, lenses.length)));
        const prompt = `${briefing}\n\n${renderPrompt(ballotPrompt, { ballot, lens: brief.trim() })}`;
        const { reply, vendor } = await run.call(name, { role, tree, web, prompt, reply: VoterReply, spread: seat });
        return { voter: name, vendor, cast: reply.votes };
      },
    })),
  );
  requireQuorum(attendance);
  const voters = attendance.present;
  const tallies = motions.map(({ id }) => {
    const votes = voters.flatMap(({ voter, vendor, cast }) => {
      const own = voteOn(id, cast);
      return own ? [{ voter, vendor, vote: own.vote, severity: own.severity, reason: own.reason }] : [];
    });
    return { id, verdict: tally(votes, voters.length), votes };
  });
  const abstentions = voters.flatMap(({ voter, cast }) => {
    const skipped = motions.filter(({ id }) => !voteOn(id, cast)).map(({ id }) => id);
    return skipped.length > 0 ? [`The ${voter} ${role} cast no vote on ${skipped.join(", ")}.`] : [];
  });
  return { tallies, degraded: [...describeLosses(attendance), ...abstentions] };
}
