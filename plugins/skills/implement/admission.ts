import {
  type Block,
  CLARIFY_LABEL,
  clarification,
  objectionTo,
  openBlockersOf,
  readBlock,
  readDiscussion,
  splitTitle,
  withoutMarkers,
} from "larch/internal";
import { type Forge, type Issue, isForgeFault, LarchError, refusal } from "larch/plugin";
import { lapsedClaims } from "./tracking.ts";

export interface Admitted {
  number: number;
  url: string;
  /** Without its prefix. */
  title: string;
  /** The body without larch's blocks and markers. */
  text: string;
  plan?: string;
  /** What its author and people with write access have added in comments. */
  discussion: string;
  /** What `--force` let pass. Undefined without it. */
  skipped?: string[];
  /** The comments of earlier runs, which no longer hold the issue. */
  lapsed: number[];
}

/** Reads the issue, and refuses one that must not be worked on. It calls no agent and writes nothing. */
export async function admit(forge: Forge, number: number, force: boolean): Promise<Admitted> {
  // Before the title: a run's claim turns into its status comment only once the title shows it.
  const comments = await forge.comments.list(number).catch((error) => {
    if (!isForgeFault(error, "not_found")) throw error;
    throw new LarchError(error.code, `${forge.slug} has no issue #${number}.`, error.hint, { fields: error.fields });
  });
  const issue = await forge.issues.get(number);
  const objection = objectionTo(issue);
  if (objection) throw objection;
  const blockers = await readBlockers(forge, issue);
  if (blockers) throw refusal("ISSUE_BLOCKED", `#${number} is blocked by ${blockers}.`, "Finish that first.");

  const { prefix, text: title } = splitTitle(issue.title);
  const { plan, problem, text } = await readPlan(forge, issue);
  const lacks = [...(prefix === "DESIGNED" ? [] : ["no [DESIGNED] prefix"]), ...(problem ? [problem] : [])];
  const ways = `Design it with \`larch design ${number}\`, or go on without that: \`larch implement ${number} --force\`.`;
  if (!force && lacks.length > 0) {
    throw refusal(prefix === "DESIGNED" ? "NO_PLAN" : "NOT_DESIGNED", `#${number} has ${lacks.join(" and ")}.`, ways);
  }
  if (!force && issue.labels.includes(CLARIFY_LABEL) && clarification(comments).status !== "none") {
    throw refusal("NEEDS_CLARIFICATION", `Questions about the plan of #${number} are still open.`, ways);
  }
  const discussion = await readDiscussion(forge, issue, comments);
  const skipped = force ? lacks : undefined;
  return { number, url: issue.url, title, text, plan, discussion, skipped, lapsed: lapsedClaims(comments) };
}

/** The oldest designed issue that would be admitted. */
export async function admitNext(forge: Forge, passOver: number[]): Promise<Admitted> {
  const reasons: string[] = [];
  for (const issue of await forge.issues.list()) {
    if (splitTitle(issue.title).prefix !== "DESIGNED" || passOver.includes(issue.number)) continue;
    try {
      return await admit(forge, issue.number, false);
    } catch (error) {
      if (!(error instanceof LarchError && error.outcome === "refused")) throw error;
      reasons.push(error.message);
    }
  }
  const cause = ["No designed issue is ready.", ...reasons.slice(0, 5)].join(" ");
  throw refusal("NO_ISSUE_READY", cause, "Design one with `larch design`.");
}

/** Its open blockers in words, or "". */
export async function readBlockers(forge: Forge, issue: Issue): Promise<string> {
  try {
    return (await openBlockersOf(forge, issue)).join(", ");
  } catch (error) {
    if (!(error instanceof LarchError)) throw error;
    throw refusal("BLOCKERS_UNKNOWN", `Cannot tell whether #${issue.number} is blocked. ${error.message}`, error.hint);
  }
}

export async function readPlan(forge: Forge, issue: Issue): Promise<{ text: string; plan?: string; problem?: string }> {
  const block = readBlock(issue.body, "plan");
  const textOf = ({ rest }: Pick<Block, "rest">): string => withoutMarkers(readBlock(rest, "design-pause").rest);
  if (block.status !== "found") {
    return { text: textOf(block), problem: block.status === "malformed" ? block.problem : "no plan block" };
  }
  if (block.content === "") return { text: textOf(block), problem: "an empty plan block" };
  if (await forge.issues.hasTrustedBody(issue)) return { text: textOf(block), plan: withoutMarkers(block.content) };
  return { text: textOf({ rest: issue.body }), problem: "a plan block from someone without write access" };
}
