// A gate or a stall, as it may be shown in public.
import { excerpt, plural, sha256 } from "../base/text.ts";
import type { Evidence } from "../evidence/types.ts";
import { closeFence } from "../forge/markdown.ts";
import { codeBlock } from "../forge/outgoing.ts";
import { AWAITS_REVIEW } from "../forge/route.ts";
import type { Envelope } from "../outcome/envelope.ts";
import type { OpenGate } from "../outcome/gate.ts";
import { type PublicText, redact } from "../safety/redact.ts";
import type { RunRecord } from "../store/types.ts";
import { hasDiedTooOften, isAtQuestion, PULL_STALLS } from "./remedy.ts";
import type { Task } from "./state.ts";

export interface Choice {
  word: string;
  meaning: string;
  needsNote?: boolean;
}

export interface Question {
  /** The same for as long as it is the same question. */
  key: string;
  /** `ended`: its run cannot go on, so that `resume` starts another. `withheld`: only the terminal can answer it. */
  kind: "gate" | "stall" | "ended" | "edited" | "withheld";
  text: string;
  detail?: string;
  choices: Choice[];
}

const MAX_DETAIL = 50_000;
const MAX_TEXT = 4000;
/** These show only what larch would publish anyway, or come before any review of the code. */
const OPEN_GATES = ["outline", "plan", "size", "duplicate", "commands", "no-ci", "unfinished-ci", "paused"];
const BEFORE_REVIEW = /^(?:code\/|design\/scope-)/;
const OPEN_STALLS = [...AWAITS_REVIEW, "BUDGET_EXCEEDED", "PLAN_CHANGED", "CI_TIMED_OUT", "CI_NOT_STARTED"];
const ALWAYS_WITHHELD = ["secret", "OPEN_SECURITY_FINDING", "SECRET_IN_COMMIT"];
/** The output of the others is about this machine and its accounts. */
const WITH_OUTPUT = ["checks", "conflict", "gate"];

const CANCEL: Choice = { word: "cancel", meaning: "End the work on this issue, and take the label off." };
const FIX: Choice = { word: "fix", meaning: "Have the pull request changed as you say.", needsNote: true };

export function questionOf(task: Task, record: RunRecord | undefined): Question {
  const keyOf = (...parts: unknown[]): string => sha256(JSON.stringify([task.run, ...parts])).slice(0, 16);
  const { edited, fault, round } = task;
  if (edited) {
    const text =
      "This issue may have been edited by someone without write access since it was labelled. Go on with it?";
    const approve = { word: "approve", meaning: "I have read it as it stands: go on." };
    return { key: keyOf(edited.title, edited.body, edited.plan), kind: "edited", text, choices: [approve, CANCEL] };
  }
  const again = (meaning: string): Choice[] => [{ word: "resume", meaning }, CANCEL];
  const isCutShort = record?.state === "interrupted" && hasDiedTooOften(task);
  if (!record?.envelope || isCutShort || (fault && !isAtQuestion(record))) {
    const text = fault
      ? `larch cannot work on this, for \`${fault.code}\`. The watcher's log has the cause.`
      : `The watcher has died ${task.deaths} times in a row at one step of this run.`;
    return { key: keyOf(fault?.code, round), kind: "stall", text, choices: again("Try again.") };
  }

  const { envelope, parkedAt, state } = record;
  const gate = envelope.outcome === "waiting" ? envelope.gate : undefined;
  // The watcher itself resumes these again and again.
  const isRoutine = PULL_STALLS.includes(envelope.error_code ?? "");
  const key = keyOf(parkedAt, envelope.error_code, parkedAt ? 0 : isRoutine ? round : record.updatedAt);
  if (isWithheld(task, record, gate)) {
    const text = `A question waits at the terminal: \`larch status ${record.id}\`.`;
    return { key, kind: "withheld", text, choices: [] };
  }
  if (gate)
    return {
      key,
      kind: parkedAt ? "gate" : "stall",
      ...(gate.name === "merge" ? ofMerge : ofGate)(gate, envelope, task),
    };
  if (state !== "refused") return { key, kind: "stall", ...ofStall(envelope) };
  const text = `The run has ended with \`${envelope.error_code}\`. ${envelope.message}`;
  return { key, kind: "ended", text, choices: again("Start a new run, which reads your note too.") };
}

/** An agent that has seen a security finding may speak of it, so then only larch's own words are posted. */
function isWithheld(
  { isSensitive, isWriterWary }: Task,
  { envelope, parkedAt = "" }: RunRecord,
  gate?: OpenGate,
): boolean {
  const name = gate?.name ?? envelope?.error_code ?? "";
  if (ALWAYS_WITHHELD.includes(name)) return true;
  if (name === "merge") return doubtsOf(envelope)?.some(({ security }) => security) ?? true;
  const isOpen = [...OPEN_GATES, ...OPEN_STALLS].includes(name) || (BEFORE_REVIEW.test(parkedAt) && !isWriterWary);
  return isSensitive === true && !isOpen;
}

function doubtsOf(envelope?: Envelope): Evidence["doubts"] | undefined {
  return (envelope?.evidence as Evidence | undefined)?.doubts;
}

type Content = Pick<Question, "text" | "detail" | "choices">;

function ofGate({ question, detail, choices, meanings = {}, with_note }: OpenGate): Content {
  // `edit` would open an editor on the watcher's machine.
  const offered = choices
    .filter((word) => word !== "edit" && word !== CANCEL.word)
    .map((word) => ({ word, meaning: meanings[word] ?? "", needsNote: with_note.includes(word) }));
  return { text: question, detail, choices: [...offered, CANCEL] };
}

/** The gate's own words can hold a security finding, and a doubt can quote an agent who has seen one. */
function ofMerge(gate: OpenGate, envelope: Envelope, { isSensitive }: Task): Content {
  const doubts = doubtsOf(envelope) ?? [];
  const detail = doubts
    .map(({ code, text }) => `- \`${code}\`${isSensitive ? "" : `: ${excerpt(redact(text), 1000)}`}`)
    .join("\n");
  return {
    ...ofGate(gate),
    text: `This is not merged. The evidence leaves ${plural(doubts.length, "doubt")}.`,
    detail,
  };
}

function ofStall({ error_code: code, message, hint, stall, pull_request }: Envelope): Content {
  if (AWAITS_REVIEW.includes(code ?? "")) {
    return { text: `${message} larch sees to review comments, CI and conflicts meanwhile.`, choices: [FIX, CANCEL] };
  }
  const advice = (hint ?? "").replace(/ ?(?:Go on|Try again) with: .*/, "");
  const budget = raisedBudget(stall?.resume);
  const meaning = budget ? `Go on, with a budget of $${budget} for this run.` : "Go on. A note goes to the next agent.";
  const output = stall?.tail && WITH_OUTPUT.includes(stall.class) ? codeBlock(stall.tail) : undefined;
  const text = `The run has ${stall ? "stalled" : "stopped"} with \`${code}\`. ${message} ${advice}`.trim();
  const choices = [{ word: "resume", meaning }, ...(pull_request && code === "CI_FAILED" ? [FIX] : []), CANCEL];
  return { text, detail: output, choices };
}

/** The budget that a stall's resume command names. */
export function raisedBudget(resume = ""): number | undefined {
  return Number(/--budget (\S+)/.exec(resume)?.[1]) || undefined;
}

/** The choices come before the detail, where nothing in an agent's text can hide them. */
export function renderQuestion({ text, detail, choices }: Question, run: string | undefined): PublicText {
  // It is redacted before it is cut, since half a secret matches no pattern.
  const cut = (whole: string, length: number): string => {
    const safe = redact(whole);
    return closeFence(safe.length > length ? `${safe.slice(0, length).toWellFormed()}…` : safe);
  };
  const parts = [
    `**larch**${run ? ` run \`${run}\`` : ""}: ${cut(text, MAX_TEXT).replaceAll("<!--", "&lt;!--")}`,
    choices.length > 0 && `Answer with a new comment:\n\n${renderChoices(choices)}`,
    detail && `---\n\n${cut(detail, MAX_DETAIL)}`,
  ];
  return redact(parts.filter(Boolean).join("\n\n"));
}

export function renderChoices(choices: Choice[]): string {
  const render = ({ word, meaning, needsNote }: Choice): string =>
    `- \`/larch ${word}${needsNote ? " YOUR WORDS" : ""}\`${meaning && `: ${meaning}`}`;
  return choices.map(render).join("\n");
}
