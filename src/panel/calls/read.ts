import type { Run } from "../../api/index.ts";
import type { PanelRequest } from "../../api/panel.ts";
import { renderPrompt, untrusted } from "../../safety/prompt.ts";
import { briefsOf, type Seat } from "../rules/seating.ts";
import { isAtLeast } from "../rules/tally.ts";
import type { Finding } from "../rules/types.ts";
import { attend } from "./attendance.ts";
import type { Locator } from "./locate.ts";
import requotePrompt from "./prompts/requote.md" with { type: "text" };
import { ReviewerReply } from "./replies.ts";

export interface Report {
  reviewer: string;
  vendor: string;
  call: string;
  briefs: string[];
  /** At their true places. */
  findings: Finding[];
  /** Those whose quote is nowhere. */
  dropped: Finding[];
}

export interface Reading {
  key: string;
  seat: Seat;
  /** The start of the prompt, which is the same for all reviewers of a part. */
  shared: string;
  locate: Locator;
}

const MAX_FINDINGS = 200;

/** One reviewer's call. A major or a blocker whose quote is not found goes back to that reviewer once. */
export async function read(run: Run, { tree, web, playground }: PanelRequest, reading: Reading): Promise<Report> {
  const { key, seat, shared, locate } = reading;
  const common = { role: "reviewer", tree, web, playground, shared, reply: ReviewerReply };
  const answer = await run.call(key, {
    ...common,
    prompt: `${shared}\n## Your brief\n\n${seat.brief.trim()}\n`,
    spread: seat.spread,
    check: ({ findings }) => (findings.length > MAX_FINDINGS ? [`Give the ${MAX_FINDINGS} gravest findings.`] : []),
  });
  const { vendor, reply } = answer;
  const places = new Map<Finding, Finding | undefined>();
  for (const claimed of reply.findings) places.set(claimed, await locate(claimed));

  const lost = reply.findings.filter((claimed) => !places.get(claimed) && isAtLeast(claimed.severity, "major"));
  if (lost.length > 0) {
    const findings = untrusted("findings", JSON.stringify(lost, null, 2));
    const prompt = `${shared}\n${renderPrompt(requotePrompt, { findings })}`;
    const call = () => run.agent(`${key}~quotes`, { ...common, prompt, vendor });
    const again = (await attend([{ who: seat.name, call }])).present[0]?.findings ?? [];
    for (const [claimed, { file, line, quote }] of matchUp(lost, reply.findings, again)) {
      places.set(claimed, await locate({ ...claimed, file, line, quote }));
    }
  }
  return {
    reviewer: seat.name,
    vendor,
    call: answer.key,
    briefs: briefsOf(seat),
    findings: [...places.values()].filter((placed) => placed !== undefined),
    dropped: reply.findings.filter((claimed) => !places.get(claimed)),
  };
}

/** Pairs each lost finding with its second telling: by title, and by order where as many have new titles. */
function matchUp(lost: Finding[], all: Finding[], again: Finding[]): [Finding, Finding][] {
  const titled = (some: Finding[], { title }: Finding): Finding[] => some.filter((one) => one.title === title);
  const unanswered = lost.filter((one) => titled(again, one).length === 0);
  const renamed = again.filter((one) => titled(all, one).length === 0);
  return lost.flatMap((one): [Finding, Finding][] => {
    const byOrder = renamed.length === unanswered.length ? renamed[unanswered.indexOf(one)] : undefined;
    const second = titled(again, one)[titled(lost, one).indexOf(one)] ?? byOrder;
    return second ? [[one, second]] : [];
  });
}
