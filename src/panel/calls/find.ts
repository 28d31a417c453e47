import pLimit from "p-limit";
import type { Run } from "../../api/index.ts";
import type { PanelRequest } from "../../api/panel.ts";
import { renderPrompt, untrusted } from "../../safety/prompt.ts";
import { briefsOf, type Candidate, joined, type Seat, seatReviewers } from "../rules/seating.ts";
import { splitSubject } from "../rules/split.ts";
import type { SubjectDocument } from "../rules/types.ts";
import { type Attendance, attend, describeLosses, requireQuorum, settleAll } from "./attendance.ts";
import { partLength, renderBriefing, renderEarlier } from "./briefing.ts";
import { createLocator, type Locator } from "./locate.ts";
import reviewerPrompt from "./prompts/reviewer.md" with { type: "text" };
import scoutPrompt from "./prompts/scout.md" with { type: "text" };
import { type Report, read } from "./read.ts";
import { ScoutReply } from "./replies.ts";

export interface Reports {
  reports: Report[];
  degraded: string[];
  /** The briefs that nobody covered. */
  uncovered: string[];
}

interface Part {
  /** From 1; undefined where the subject is in one piece. */
  number?: number;
  briefing: string;
}

/** What all of one panel's reading has in common. */
interface Job {
  run: Run;
  request: PanelRequest;
  candidates: Candidate[];
  locate: Locator;
}

const MAX_SCOUTED = 3;
/** Enough to fill three vendors' slots. Each call that waits for a slot holds its prompt in memory. */
const CALLS_AT_ONCE = 24;
const AUTHORS = ["coder", "drafter"];

/** Has every reviewer read every part of the subject. Stalls where a part is left with no reader. */
export async function gatherReports(run: Run, request: PanelRequest): Promise<Reports> {
  // The step keeps each seat and part the same on a resume, whichever vendors are ready by then.
  const { seats, candidates, length } = await run.step("reviewers", () => plan(run, request));
  const job = { run, request, candidates, locate: createLocator(run, request) };
  const pieces = splitSubject(request.documents, length);
  if (pieces.length > 1) await run.step("size", () => run.warn(describeSize(request, seats.length, pieces.length)));
  // Under a budget one part is read at a time, so that no more than one round of seats can pass it.
  const limit = pLimit(run.options.budget === undefined ? Math.ceil(CALLS_AT_ONCE / seats.length) : 1);
  const readPart = async (index: number): Promise<Reports[]> => {
    const part = partOf(request, pieces, index);
    const own = seats.map((seat) => ({ ...seat, spread: seat.spread + index }));
    const reading = readAll(job, part, own).then((attendance) => {
      requireQuorum(attendance);
      return coverLosses(job, part, own, attendance);
    });
    const all = await settleAll([reading, ...(request.size === "deep" ? [scout(job, part)] : [])]);
    // Left to itself, the collector lets the spent prompts of many parts pile up.
    if (pieces.length > 1) Bun.gc(true);
    return all;
  };
  const all = (await settleAll(pieces.map((_, index) => limit(readPart, index)))).flat();
  return {
    reports: all.flatMap(({ reports }) => reports),
    degraded: all.flatMap(({ degraded }) => degraded),
    uncovered: all.flatMap(({ uncovered }) => uncovered),
  };
}

async function plan(run: Run, request: PanelRequest) {
  const [candidates, bytes, calls] = await Promise.all([
    run.modelsFor("reviewer"),
    run.promptBytesFor("reviewer"),
    run.store().then((store) => store.events(run.id, { types: ["call_end"] })),
  ]);
  const author = calls
    .flatMap((call) => (call.type === "call_end" && call.outcome === "ok" && AUTHORS.includes(call.role) ? call : []))
    .at(-1);
  const seats = seatReviewers(request, candidates, author?.vendor);
  const longest = seats.reduce((most, { brief }) => (brief.length > most.length ? brief : most), "");
  const length = partLength(request, bytes, [renderEarlier(request.earlier ?? []), reviewerPrompt, longest]);
  return { seats, candidates, length };
}

function describeSize({ kind, size }: PanelRequest, seats: number, parts: number): string {
  const readers = seats + Number(size === "deep");
  const later = size === "deep" ? "Reviewers that a scout names, and votes," : "Votes on what they find";
  return `The ${kind} is too large for one reader. Its review makes ${readers * parts} calls, ${readers} for each of ${parts} parts. ${later} come on top.`;
}

function partOf(request: PanelRequest, pieces: SubjectDocument[][], index: number): Part {
  if (pieces.length === 1) return { briefing: renderBriefing(request, request.documents) };
  const note = `The ${request.kind} is too large for one reader. This is part ${index + 1} of ${pieces.length}, and it may begin or end within a file. Others read the other parts.`;
  return { number: index + 1, briefing: renderBriefing(request, pieces[index] ?? [], note) };
}

function readAll({ run, request, locate }: Job, part: Part, seats: Seat[], suffix = ""): Promise<Attendance<Report>> {
  const { kind, earlier = [] } = request;
  const deleted = request.documents.some(({ diff }) => diff) ? " Deleted lines can be quoted." : "";
  const shared = [part.briefing, renderEarlier(earlier), renderPrompt(reviewerPrompt, { kind, deleted })]
    .filter(Boolean)
    .join("\n");
  return attend(
    seats.map((seat) => ({
      who: `The ${seat.name} reviewer${part.number ? ` of part ${part.number}` : ""}`,
      call: () => read(run.scope("reviewer"), request, { key: keyOf(seat.name, part) + suffix, seat, shared, locate }),
    })),
  );
}

/** The briefs of those who were lost go, together, to a vendor that has just answered. */
async function coverLosses(job: Job, part: Part, seats: Seat[], first: Attendance<Report>): Promise<Reports> {
  const { present } = first;
  const lost = seats.filter(({ name }) => !present.some(({ reviewer }) => reviewer === name));
  if (lost.length === 0) return { reports: present, degraded: [], uncovered: [] };
  const spread = job.candidates.findIndex(({ vendor }) => vendor === present[0]?.vendor);
  const second = await readAll(job, part, [{ ...joined(lost), spread: Math.max(0, spread) }], "~again");
  if (second.present.length > 0) return { reports: [...present, ...second.present], degraded: [], uncovered: [] };
  const uncovered = lost.flatMap(briefsOf).map((brief) => (part.number ? `${brief} (part ${part.number})` : brief));
  return { reports: present, degraded: describeLosses(first), uncovered };
}

/** The scout works while the specialists do, and those whom it names start as soon as it is done. */
async function scout(job: Job, part: Part): Promise<Reports> {
  const { kind, tree, reviewers } = job.request;
  const seated = reviewers.map(({ name }) => name).join(", ");
  const prompt = `${part.briefing}\n${renderPrompt(scoutPrompt, { kind, seated, most: MAX_SCOUTED })}`;
  const call = () => job.run.agent(keyOf("scout", part), { role: "scout", tree, prompt, reply: ScoutReply });
  const scouting = await attend([{ who: "The scout", call }]);
  const named = (scouting.present[0]?.reviewers ?? []).slice(0, MAX_SCOUTED).map(({ name, brief }, spread) => ({
    name: `scout-${name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 40)}`,
    brief: `A scout saw a risk in this ${kind} that no other reviewer covers. Look into it.\n\n${untrusted("risk", brief)}`,
    spread,
  }));
  const unique = named.filter(
    (one, index) => ![...reviewers, ...named.slice(0, index)].some(({ name }) => name === one.name),
  );
  const result = await coverLosses(job, part, unique, await readAll(job, part, unique));
  return { ...result, degraded: [...describeLosses(scouting), ...result.degraded] };
}

function keyOf(name: string, { number }: Part): string {
  return number ? `${name}.${number}` : name;
}
