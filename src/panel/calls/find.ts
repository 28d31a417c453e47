import pLimit from "p-limit";
import type { Run } from "../../api/index.ts";
import type { PanelRequest } from "../../api/panel.ts";
import { renderPrompt, untrusted } from "../../safety/prompt.ts";
import { splitSubject } from "../rules/split.ts";
import type { Finding, Reviewer, SubjectDocument } from "../rules/types.ts";
import { type Attendance, attend, describeLosses, requireQuorum, settleAll } from "./attendance.ts";
import { partLength, renderBriefing, renderEarlier } from "./briefing.ts";
import reviewerPrompt from "./prompts/reviewer.md" with { type: "text" };
import scoutPrompt from "./prompts/scout.md" with { type: "text" };
import { ReviewerReply, ScoutReply } from "./replies.ts";

export interface Report {
  reviewer: string;
  vendor: string;
  call: string;
  findings: Finding[];
}

interface Part {
  /** From 1; undefined where the subject is in one piece. */
  number?: number;
  briefing: string;
}

const MAX_FINDINGS = 200;
const MAX_SCOUTED = 3;
/** Enough to fill three vendors' slots. Each call that waits for a slot holds its prompt in memory. */
const CALLS_AT_ONCE = 24;

/** Has every reviewer read every part of the subject. Stalls where a part is left with no reader. */
export async function gatherReports(
  run: Run,
  request: PanelRequest,
): Promise<{ reports: Report[]; degraded: string[] }> {
  const reviewers = request.size === "quick" ? [generalist(request.reviewers)] : request.reviewers;
  const beside = [renderEarlier(request.earlier ?? []), reviewerPrompt, reviewers[0]?.brief ?? ""];
  // The step keeps each part the same on a resume, whichever vendors are ready by then.
  const length = await run.step("part-length", async () =>
    partLength(request, await run.promptBytesFor("reviewer"), beside),
  );
  const pieces = splitSubject(request.documents, length);
  const limit = pLimit(Math.ceil(CALLS_AT_ONCE / reviewers.length));
  const readPart = async (index: number): Promise<Attendance<Report>[]> => {
    const part = partOf(request, pieces, index);
    const reading = read(run, request, part, reviewers).then((attendance) => {
      requireQuorum(attendance);
      return attendance;
    });
    const all = await settleAll([reading, ...(request.size === "deep" ? [scout(run, request, part)] : [])]);
    // Left to itself, the collector lets the spent prompts of many parts pile up.
    if (pieces.length > 1) Bun.gc(true);
    return all;
  };
  const all = (await settleAll(pieces.map((_, index) => limit(readPart, index)))).flat();
  return { reports: all.flatMap(({ present }) => present), degraded: all.flatMap(describeLosses) };
}

function partOf(request: PanelRequest, pieces: SubjectDocument[][], index: number): Part {
  if (pieces.length === 1) return { briefing: renderBriefing(request, request.documents) };
  const note = `The ${request.kind} is too large for one reader. This is part ${index + 1} of ${pieces.length}, and it may begin or end within a file. Others read the other parts.`;
  return { number: index + 1, briefing: renderBriefing(request, pieces[index] ?? [], note) };
}

function generalist(reviewers: Reviewer[]): Reviewer {
  if (reviewers.length === 1 && reviewers[0]) return reviewers[0];
  const briefs = reviewers.map(({ brief }) => brief.trim());
  return {
    name: "generalist",
    brief: ["You are the only reviewer, so all of these fall to you.", ...briefs].join("\n\n"),
  };
}

function read(run: Run, request: PanelRequest, part: Part, reviewers: Reviewer[]): Promise<Attendance<Report>> {
  const { kind, tree, web, earlier = [] } = request;
  const shared = [part.briefing, renderEarlier(earlier), renderPrompt(reviewerPrompt, { kind })]
    .filter(Boolean)
    .join("\n");
  return attend(
    reviewers.map(({ name, brief }, seat) => ({
      who: `The ${name} reviewer${part.number ? ` of part ${part.number}` : ""}`,
      async call() {
        const { reply, vendor, key } = await run.scope("reviewer").call(keyOf(name, part), {
          role: "reviewer",
          tree,
          web,
          prompt: `${shared}\n${brief.trim()}\n`,
          reply: ReviewerReply,
          spread: seat + (part.number ?? 1) - 1,
          check: ({ findings }) =>
            findings.length > MAX_FINDINGS ? [`Give the ${MAX_FINDINGS} gravest findings.`] : [],
        });
        return { reviewer: name, vendor, call: key, findings: reply.findings };
      },
    })),
  );
}

/** The scout works while the specialists do, and those whom it names start as soon as it is done. */
async function scout(run: Run, request: PanelRequest, part: Part): Promise<Attendance<Report>> {
  const { kind, tree, reviewers } = request;
  const seated = reviewers.map(({ name }) => name).join(", ");
  const prompt = `${part.briefing}\n${renderPrompt(scoutPrompt, { kind, seated, most: MAX_SCOUTED })}`;
  const call = () => run.agent(keyOf("scout", part), { role: "scout", tree, prompt, reply: ScoutReply });
  const { present, lost } = await attend([{ who: "The scout", call }]);
  const named = (present[0]?.reviewers ?? []).slice(0, MAX_SCOUTED).map(({ name, brief }) => ({
    name: `scout-${name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 40)}`,
    brief: `A scout saw a risk in this ${kind} that no other reviewer covers. Look into it.\n\n${untrusted("risk", brief)}`,
  }));
  const unique = named.filter(
    (one, index) => ![...reviewers, ...named.slice(0, index)].some(({ name }) => name === one.name),
  );
  const attendance = await read(run, request, part, unique);
  return { present: attendance.present, lost: [...lost, ...attendance.lost] };
}

function keyOf(name: string, { number }: Part): string {
  return number ? `${name}.${number}` : name;
}
