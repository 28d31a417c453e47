import {
  clarification,
  MAX_BODY,
  readBlock,
  readDiscussion,
  splitTitle,
  whyNotOpen,
  withoutMarkers,
} from "larch/internal";
import {
  excerpt,
  type FiledIssue,
  type Forge,
  type Issue,
  type IssueOutcome,
  type LarchError,
  type Prefix,
  type Run,
  refusal,
} from "larch/plugin";
import type { Input } from "./input.ts";
import { Cancelled, type Subject } from "./job.ts";

const TAKEN: (Prefix | undefined)[] = ["IMPLEMENTING", "IN PROGRESS", "DONE"];
/** For the markers and the trailers. */
const FRAME = 200;
const LEAST_ROOM = 1000;
const TITLE_LENGTH = 80;

/** Reads the issue, or files the idea as one. */
export async function findSubject(run: Run, input: Input): Promise<Subject> {
  const { idea = "", out } = input;
  if (out && input.issue === undefined) return { anchor: idea };
  const number = input.issue ?? (await fileIdea(run, idea, input.dedup));
  const subject = await run.step("issue", async (): Promise<Subject> => {
    const forge = await run.forge();
    const issue = await forge.issues.get(number);
    if (!out) return admit(forge, issue);
    return {
      anchor: anchorOf(issue),
      discussion: await readDiscussion(forge, issue, await forge.comments.list(number)),
    };
  });
  return subject.anchor.includes(idea) ? subject : { ...subject, anchor: `${subject.anchor}\n\n${idea}` };
}

export function anchorOf(issue: Issue): string {
  const plan = readBlock(issue.body, "plan");
  if (plan.status === "malformed") {
    const hint = "Edit the body so that it has one pair of plan markers, or none. larch has changed nothing.";
    throw refusal("MALFORMED_BLOCK", `The body of #${issue.number} has ${plan.problem}.`, hint);
  }
  const text = withoutMarkers(readBlock(plan.rest, "design-pause").rest);
  return `${splitTitle(issue.title).text}\n\n${text}`.trim();
}

/** Why no plan may be written to the issue now, if so. */
export function obstacleOf(issue: Issue): LarchError | undefined {
  const { prefix } = splitTitle(issue.title);
  const hint = "If no one is working from its plan, take the prefix off its title.";
  const taken = TAKEN.includes(prefix)
    ? refusal("ISSUE_TAKEN", `#${issue.number} is marked [${prefix}].`, hint)
    : undefined;
  return whyNotOpen(issue) ?? taken;
}

async function admit(forge: Forge, issue: Issue): Promise<Subject> {
  const { number, url } = issue;
  const obstacle = obstacleOf(issue);
  if (obstacle) throw obstacle;
  const anchor = anchorOf(issue);
  const old = readBlock(issue.body, "plan");
  const room = MAX_BODY - FRAME - issue.body.length + (old.status === "found" ? old.written.length : 0);
  if (room < LEAST_ROOM) {
    const message = `The text of #${number} leaves no room for a plan: a body may have ${MAX_BODY} characters.`;
    throw refusal("TOO_LARGE", message, "Shorten the issue, or add --out FILE.");
  }
  const comments = await forge.comments.list(number);
  const asked = clarification(comments);
  if (asked.status === "ambiguous") {
    const message = `The clarification on #${number} is ambiguous: ${asked.problem}.`;
    throw refusal("CLARIFY_AMBIGUOUS", message, "Delete the stray comments, so that one request at most is open.");
  }
  const plan = old.status === "found" ? old.content : "";
  const request = asked.status === "open" ? { id: asked.id, text: asked.request.text, plan } : undefined;
  // A run that ends without a plan puts the prefix back, and must not vouch for a stranger's.
  const prefix = (await forge.issues.hasTrustedBody(issue)) ? splitTitle(issue.title).prefix : undefined;
  const discussion = await readDiscussion(forge, issue, comments);
  return { anchor, discussion, room, request, issue: { number, url, prefix } };
}

async function fileIdea(run: Run, idea: string, dedup: boolean): Promise<number> {
  const [firstLine = ""] = idea.replace(/^#+ +/, "").split("\n");
  const drafts = [{ title: excerpt(firstLine, TITLE_LENGTH), body: idea }];
  const file = async (as: string, dedup: boolean): Promise<FiledIssue> =>
    (await run.skill<IssueOutcome>("issue", { drafts, dedup }, { as })).issues[0];
  const filed = await file("idea", dedup);
  if (filed.status !== "duplicate") return filed.number;
  const choice = await run.gate("duplicate", {
    question: `#${filed.number} seems to hold this idea already. Design that issue, or file a new one?`,
    detail: [filed.original, filed.url, filed.reason].join("\n"),
    choices: ["existing", "new", "cancel"],
    meanings: {
      existing: "Design the issue that exists, and file nothing.",
      new: "File the idea as a new issue, and design that.",
      cancel: "End the run, and file nothing.",
    },
  });
  if (choice === "cancel") throw new Cancelled(`as a duplicate of #${filed.number}`);
  return choice === "existing" ? filed.number : (await file("idea-anyway", false)).number;
}
