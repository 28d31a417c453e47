import {
  attend,
  CLARIFY_LABEL,
  checkMermaid,
  clarification,
  clarifyMarker,
  describeLosses,
  NEEDS_PERSON,
  publishDiagram,
  stalledBy,
} from "larch/internal";
import {
  type JudgedFinding,
  LarchError,
  messageOf,
  publishable,
  type Run,
  redact,
  refusal,
  stalled,
} from "larch/plugin";
import * as v from "valibot";
import { AdvisorReply } from "./approval.ts";
import { savePlan } from "./final-gate.ts";
import { type Job, promptFor } from "./job.ts";
import answerPrompt from "./prompts/answer.md" with { type: "text" };
import diagramPrompt from "./prompts/diagram.md" with { type: "text" };
import { anchorOf, obstacleOf } from "./subject.ts";

export const DiagramReply = v.object({ mermaid: v.string() });

export async function writePlan(run: Run, path: string, plan: string): Promise<void> {
  await run.step("write", () =>
    Bun.write(path, `${plan}\n`).catch((error) => {
      const cause = `Cannot write the plan to ${path}: ${messageOf(error)}.`;
      throw stalled({ class: NEEDS_PERSON, code: "FILE_UNWRITABLE", cause, hint: "Make that path writable." });
    }),
  );
}

/** The title changes last, since `[DESIGNED]` is what lets `implement` start. */
export async function publishPlan(run: Run, job: Job, number: number, plan: string): Promise<void> {
  const forge = await run.forge();
  await run.step("publish", () => storePlan(run, job, number, plan));
  if (job.request) {
    const prompt = promptFor(job, answerPrompt, { plan });
    const { answer } = await run.agent("answer", { role: "advisor", tree: job.tree, prompt, reply: AdvisorReply });
    const marker = clarifyMarker("response", job.request.id);
    await run.step("respond", async () => void (await forge.comments.once(number, marker, redact(answer))));
  }
  await run.step("diagram", () => drawArchitecture(run, job, number, plan));
  await run.step("designed", async () => {
    const isLabelled = (await forge.issues.get(number)).labels.includes(CLARIFY_LABEL);
    if (isLabelled && clarification(await forge.comments.list(number)).status === "none") {
      await forge.issues.removeLabel(number, CLARIFY_LABEL);
    }
    await forge.issues.setPrefix(number, "DESIGNED");
  });
}

/** What the panel accepted, but is not this plan's to mend, becomes issues. */
export async function fileOutOfScope(run: Run, number: number, findings: JudgedFinding[]): Promise<void> {
  const deferred = publishable(findings).filter(({ verdict, scope }) => verdict === "accepted" && scope === "out");
  const drafts = [...new Map(deferred.map((finding) => [finding.title, finding])).values()].map(({ title, body }) => ({
    title,
    body: `${body}\n\nFound while reviewing the plan for #${number}.`,
  }));
  if (drafts.length > 0) await run.skill("issue", { drafts }, { as: "out-of-scope" });
}

/** The plan is paid for, so what has changed on GitHub meanwhile stalls the run, and does not end it. */
async function storePlan(run: Run, job: Job, number: number, plan: string): Promise<void> {
  const { issues } = await run.forge();
  const issue = await issues.get(number);
  const obstacle = obstacleOf(issue);
  if (obstacle) throw stalledBy("forge", obstacle);
  try {
    if (!job.anchor.startsWith(anchorOf(issue))) run.warn(`#${number} was edited after the design began.`);
    await issues.setBlock(number, "plan", redact(plan));
  } catch (error) {
    if (!(error instanceof LarchError) || error.outcome !== "refused") throw error;
    const { code, message } = error;
    if (code !== "TOO_LARGE") throw stalledBy("forge", error);
    const kept = `The plan is kept in ${await savePlan(run, plan)}.`;
    throw refusal(code, message, `${kept} Implement that file, or design again and split the work.`, { plan });
  }
}

/** A plan is good without its picture. */
async function drawArchitecture(run: Run, job: Job, number: number, plan: string): Promise<void> {
  const call = () =>
    run.agent("draw", {
      role: "diagrammer",
      tree: job.tree,
      prompt: promptFor(job, diagramPrompt, { plan }),
      reply: DiagramReply,
      check: ({ mermaid }) => checkMermaid(mermaid).faults,
    });
  const attendance = await attend([{ who: "The diagram", call }]);
  const [drawn] = attendance.present;
  const faults = drawn ? await publishDiagram(await run.forge(), number, "Architecture", drawn.mermaid) : [];
  for (const loss of describeLosses(attendance)) run.warn(loss);
  if (faults[0]) run.warn(`The diagram was left out. ${faults[0]}`);
}
