import { readGuidelines } from "larch/internal";
import { type ContextSection, type Prefix, type Run, renderPrompt, type Tree, untrusted } from "larch/plugin";
import briefingPrompt from "./prompts/briefing.md" with { type: "text" };

/** What is to be designed. */
export interface Subject {
  /** The title and text, without any plan. Every step is held to it. */
  anchor: string;
  /** The comments of its author and of people with write access. */
  discussion?: string;
  /** Where the plan goes, unless it goes to a file. */
  issue?: { number: number; url: string; prefix?: Prefix };
  /** How many characters of plan the issue's body can take. */
  room?: number;
  /** What a refused `implement` asked, and the plan that it asked about. */
  request?: { id: number; text: string; plan: string };
}

/** The subject, and all that is settled about it. */
export interface Job extends Subject {
  tree: Tree;
  /** The commit that the plan is made for. */
  commit: string;
  /** The section on recorded decisions, or nothing. */
  memory: string;
  guidelines: string;
  hard: boolean;
  outline: string;
  /** Questions and wishes, with the user's words. */
  conversation: string[];
}

/** Thrown where the user ends the run at a gate. */
export class Cancelled extends Error {
  readonly plan?: string;

  constructor(where: string, plan?: string) {
    super(`Cancelled ${where}. No plan was published.`);
    this.plan = plan;
  }
}

/** Gives the work a snapshot of the code, which is deleted once the work is done or cancelled. */
export async function withJob<Value>(run: Run, subject: Subject, work: (job: Job) => Promise<Value>): Promise<Value> {
  // HEAD, and not the checkout's uncommitted work: `implement` will not have that, nor will another machine.
  const commit = await run.step("head", async () => (await run.repository()).head());
  const tree = await run.snapshot("code", commit);
  const memory = await run.step("recall", async () =>
    (await run.memory()).recall({ at: commit, text: subject.anchor }),
  );
  const guidelines = await readGuidelines(await run.repository(), commit);
  const job = { ...subject, tree, commit, memory, guidelines, hard: false, outline: "", conversation: [] };
  const value = await work(job).catch(async (error) => {
    if (error instanceof Cancelled) await run.discard(tree);
    throw error;
  });
  await run.discard(tree);
  return value;
}

/** What is known so far, as prompts and the panel show it. */
export function contextOf(job: Job): ContextSection[] {
  return [
    { heading: "Repository guidelines", guidance: "The plan keeps to these.", text: job.guidelines },
    {
      heading: "The task",
      guidance: "This is the anchor: the plan must do all that it asks, and nothing that it does not need.",
      text: job.anchor,
    },
    {
      heading: "Comments on the task",
      guidance: "They may add to it, or answer questions.",
      text: job.discussion ?? "",
    },
    {
      heading: "Open questions",
      guidance: "The coder who was to follow an earlier plan stopped to ask this. The plan must now settle it.",
      text: job.request?.text ?? "",
    },
    {
      heading: "What the user said",
      guidance: "These are the user's decisions on the task. Where two disagree, the later one holds.",
      text: job.conversation.join("\n\n"),
    },
    { heading: "The outline", guidance: "The plan follows this outline.", text: job.outline },
  ].filter(({ text }) => text !== "");
}

/** A prompt: the part that all agents share comes first, for the vendors' caches. Each text is wrapped as untrusted. */
export function promptFor(
  job: Job,
  template: string,
  texts: Record<string, string> = {},
  own: Record<string, string | number> = {},
): string {
  const sections = contextOf(job).map(({ heading, guidance, text }) =>
    [`## ${heading}`, guidance, untrusted(heading, text)].join("\n\n"),
  );
  const wrapped = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, untrusted(name, text)]));
  const parts = [briefingPrompt, ...sections, job.memory, renderPrompt(template, { ...wrapped, ...own })];
  return parts.flatMap((part) => part.trim() || []).join("\n\n");
}

export function bulleted(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}
