import { attend, describeLosses, requireQuorum } from "larch/internal";
import { excerpt, type Run, renderPrompt, type Tree, untrusted } from "larch/plugin";
import { type CheckedConclusions, createChecker } from "./citations.ts";
import briefingPrompt from "./prompts/briefing.md" with { type: "text" };
import plannerPrompt from "./prompts/planner.md" with { type: "text" };
import replyPrompt from "./prompts/reply.md" with { type: "text" };
import researcherPrompt from "./prompts/researcher.md" with { type: "text" };
import synthesizerPrompt from "./prompts/synthesizer.md" with { type: "text" };
import {
  Conclusions,
  checkConclusions,
  checkPlan,
  type Lane,
  MAX_CITATIONS,
  MAX_CLAIMS,
  MAX_LANES,
  PlannerReply,
} from "./replies.ts";
import type { LaneResult } from "./report.ts";
import { INTERNET, readPage } from "./web.ts";

export interface Study {
  question: string;
  tree: Tree;
  web: boolean;
  revision: string;
  /** The start of every prompt. */
  briefing: string;
  check(account: Conclusions): Promise<CheckedConclusions>;
}

const REPLY_RULES = renderPrompt(replyPrompt, { claims: MAX_CLAIMS, citations: MAX_CITATIONS });

export async function beginStudy(
  run: Run,
  { question, tree, web }: Pick<Study, "question" | "tree" | "web">,
): Promise<Study> {
  const repository = await run.repository();
  const sources = web
    ? "You may also search the web, where you have a tool for it. Prefer primary sources, and cite them by https URL."
    : "The web is not allowed: cite no URL.";
  const check = createChecker({
    readFile: (path) => repository.readFile(tree.checkpoint, path),
    readPage: web ? (url) => readPage(url, INTERNET, run.signal) : undefined,
  });
  const revision = await run.step("revision", async () => {
    const head = await repository.head();
    return `commit ${head.slice(0, 12)}${head === tree.checkpoint ? "" : " with uncommitted changes"}`;
  });
  const briefing = renderPrompt(briefingPrompt, { question: untrusted("question", question), sources });
  return { question, tree, web, revision, briefing, check };
}

export async function plan(run: Run, { question, tree, briefing }: Study): Promise<Lane[]> {
  const prompt = `${briefing}\n${renderPrompt(plannerPrompt, { lanes: MAX_LANES })}`;
  const { lanes } = await run.agent("planner", {
    role: "planner",
    tree,
    prompt,
    reply: PlannerReply,
    check: checkPlan,
  });
  const usable = lanes.filter((lane) => lane.question.trim());
  return usable.length > 0 ? usable : [{ title: "The whole question", question }];
}

/** Runs the lanes side by side, spread over the vendors. One that no vendor could answer is lost, and said to be. */
export function explore(run: Run, study: Study, lanes: Lane[]): Promise<{ lanes: LaneResult[]; lost: string[] }> {
  const { tree, web, briefing } = study;
  // The step fixes which lanes were lost, so that a resume synthesises from the same ones.
  return run.step("lanes", async () => {
    const attendance = await attend(
      lanes.map((lane, index) => ({
        who: `The lane "${excerpt(lane.title, 100)}"`,
        async call(): Promise<LaneResult> {
          const job = renderPrompt(researcherPrompt, { lane: untrusted("lane", `${lane.title}\n${lane.question}`) });
          const { reply, vendor } = await run.call(`researcher-${index + 1}`, {
            role: "researcher",
            tree,
            web,
            spread: index,
            prompt: `${briefing}\n${REPLY_RULES}\n${job}`,
            reply: Conclusions,
            check: checkConclusions,
          });
          return { ...lane, vendor, account: await study.check(reply) };
        },
      })),
    );
    requireQuorum(attendance);
    return { lanes: attendance.present, lost: describeLosses(attendance) };
  });
}

export async function synthesize(run: Run, study: Study, lanes: LaneResult[]): Promise<CheckedConclusions> {
  const accounts = lanes.map(({ question, account }) => untrusted("lane", JSON.stringify({ question, ...account })));
  const reply = await run.agent("synthesizer", {
    role: "synthesizer",
    tree: study.tree,
    prompt: `${study.briefing}\n${REPLY_RULES}\n${renderPrompt(synthesizerPrompt, { lanes: accounts.join("\n\n") })}`,
    reply: Conclusions,
    check: checkConclusions,
  });
  return run.step("citations", () => study.check(reply));
}
