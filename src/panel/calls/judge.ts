import type { Run } from "../../api/index.ts";
import type { PanelRequest, VoteResult } from "../../api/panel.ts";
import { renderPrompt } from "../../safety/prompt.ts";
import { motionOf, renderBallot } from "../rules/ballot.ts";
import { splitSubject } from "../rules/split.ts";
import type { Finding, Reviewer } from "../rules/types.ts";
import { settleAll } from "./attendance.ts";
import { partLength, renderBriefing } from "./briefing.ts";
import fidelity from "./prompts/lens-fidelity.md" with { type: "text" };
import pragmatism from "./prompts/lens-pragmatism.md" with { type: "text" };
import validity from "./prompts/lens-validity.md" with { type: "text" };
import voterPrompt from "./prompts/voter.md" with { type: "text" };
import { holdVote } from "./vote.ts";

type Numbered = Finding & { id: string };

/** A voter checks each finding against the code, and does that less well the longer the ballot is. */
const BALLOT_LENGTH = 50;
/** A small context gets shorter ballots: a finding of usual length, and as much again of the subject, take this. */
const BYTES_PER_FINDING = 3000;

const LENSES: Reviewer[] = [
  { name: "validity", brief: validity },
  { name: "fidelity", brief: fidelity },
  { name: "pragmatism", brief: pragmatism },
];

export async function judge(run: Run, request: PanelRequest, findings: Numbered[]): Promise<VoteResult> {
  const { kind, tree, web, size } = request;
  const bytes = await run.promptBytesFor("voter");
  const length = await run.step("ballot-length", () => Math.min(BALLOT_LENGTH, Math.ceil(bytes / BYTES_PER_FINDING)));
  const ballots = Object.values(Object.groupBy(findings, (_, index) => Math.floor(index / length)));
  const results = await settleAll(
    ballots.map((ballot = [], index) =>
      holdVote(ballots.length === 1 ? run : run.scope(`ballot-${index + 1}`), {
        tree,
        web,
        briefing: `${briefingFor(request, ballot, bytes)}\n${renderPrompt(voterPrompt, { kind }).trim()}`,
        lenses: size === "quick" ? LENSES.slice(0, 1) : LENSES,
        motions: ballot.map(motionOf),
      }),
    ),
  );
  return { tallies: results.flatMap(({ tallies }) => tallies), degraded: results.flatMap(({ degraded }) => degraded) };
}

/** Of a subject too large for one prompt, voters get the pieces that the ballot quotes, as far as those fit. */
function briefingFor(request: PanelRequest, ballot: Numbered[], bytes: number): string {
  const length = partLength(request, bytes, [voterPrompt, renderBallot(ballot.map(motionOf))]);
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
