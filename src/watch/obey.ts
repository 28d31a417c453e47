// What a command that counts does to a task.
import { excerpt } from "../base/text.ts";
import type { Comment } from "../forge/types.ts";
import type { RunRecord } from "../store/types.ts";
import type { Command } from "./commands.ts";
import type { Thread, Watcher } from "./context.ts";
import { freeTitle } from "./endings.ts";
import { type Question, questionOf, raisedBudget, renderChoices } from "./questions.ts";
import { remedyFor } from "./remedy.ts";
import { forgetRun, readRun, requeue } from "./runs.ts";
import type { Task } from "./state.ts";

export interface Heard extends Command {
  thread: Thread;
  comment: Comment;
  key: string;
}

export interface Reply {
  text: string;
  isTaken: boolean;
  /** The run takes the reply itself for a request to change its pull request. */
  isRequest?: boolean;
}

export const USAGE = `larch knows \`/larch CHOICE [note]\` for its open question, \`/larch resume [note]\`, \
\`/larch cancel\`, \`/larch fix WORDS\` on its own pull request, and \`/larch review\` on any.`;

const MAX_NOTE_LENGTH = 16_000;
const TOO_LATE = "That question has been answered already, and the first answer stands.";

export function refuse(text: string): Reply {
  return { text, isTaken: false };
}

export async function obey(watcher: Watcher, task: Task, heard: Heard): Promise<Reply> {
  const { word, note = "", comment } = heard;
  if (Date.parse(comment.createdAt ?? "") < task.labelledAt) return refuse("It is older than the label.");
  if (note.length > MAX_NOTE_LENGTH) return refuse(`A note may have ${MAX_NOTE_LENGTH} characters at most.`);
  const record = await readRun(watcher, task);
  const { by } = watcher.turns.has(task.key) ? { by: "itself" } : remedyFor(record, task, watcher.pollMs);
  const question = task.edited || ["person", "pull", "ci"].includes(by) ? questionOf(task, record) : undefined;
  const accept = (text: string, changes: Partial<Task> = {}): Reply => {
    Object.assign(task, changes, { last: { comment: heard.key, reply: text } });
    watcher.state.save(task);
    return { text, isTaken: true };
  };

  if (word === "cancel") return accept("Cancelled. Set the label again to start anew.", { isCancelled: true });
  const isAnswer = question !== undefined && isAfterQuestion(task, question, heard);
  // A crash came between the answer and its reply.
  if (task.answering === heard.key && !isAnswer) return accept("Going on.");
  if (question?.kind === "withheld") return refuse("This question can be answered only at the terminal.");
  const isChoice = question?.kind === "gate" && question.choices.some((choice) => choice.word === word);
  if (word === "fix" && !isChoice)
    return requestChange(watcher, task, heard, record, by === "ci" && !isAnswer ? "person" : by);
  if (!question) {
    if (word !== "resume") return refuse(`No question is open${task.asked ? " any more" : ""}.\n\n${USAGE}`);
    if (by === "itself" || by === "slot") return refuse("The run is going on already.");
    if (by === "nothing") return refuse("The run has ended, and left its pull request to you.");
    if (by === "budget") return refuse("The watcher's daily budget is spent. The run goes on by itself when it may.");
  } else {
    if (!isAnswer) return refuse("It is older than the open question, so it is no answer.");
    const fault = faultOf(question, heard);
    if (fault) return refuse(`${fault}\n\n${renderChoices(question.choices)}`);
  }

  if (question?.kind === "edited") return accept("Going on.", { vetted: task.edited, edited: undefined });
  task.answering = heard.key;
  watcher.state.save(task);
  if (question?.kind === "gate" && record) {
    const isFirst = await requeue(watcher, record, { answer: word, note });
    return isFirst ? accept(`Going on with \`${word}\`.`) : refuse(TOO_LATE);
  }
  if (question?.kind === "ended") {
    await freeTitle(watcher, task, record);
    forgetRun(watcher, task);
    return accept("Starting a new run.", { round: task.round + 1 });
  }
  const budget = raisedBudget(record?.envelope?.stall?.resume);
  if (record && !(await requeue(watcher, record, { note, budget }))) return refuse(TOO_LATE);
  return accept("Going on.", { round: task.round + 1, tries: 0, deaths: 0, fault: undefined });
}

/** Times count whole seconds, so in the question's own thread the order of the comments decides. */
function isAfterQuestion({ asked }: Task, { key }: Question, { thread, comment }: Heard): boolean {
  if (asked?.key !== key) return false;
  const at = Date.parse(comment.createdAt ?? "");
  return at > asked.at || (at === asked.at && thread.number === asked.number && comment.id > asked.id);
}

function faultOf({ kind, choices }: Question, { word, note }: Heard): string | undefined {
  if (word === "resume" && (kind === "stall" || kind === "ended")) return undefined;
  const choice = choices.find((one) => one.word === word);
  if (choice) return choice.needsNote && !note ? `\`${word}\` needs your words after it.` : undefined;
  const shown = excerpt(word.replaceAll("`", ""), 40);
  return `larch does not understand \`/larch ${shown}\` here. The open question takes these:`;
}

/** The run finds the request on the pull request when it next looks, which is always before it merges. */
async function requestChange(watcher: Watcher, task: Task, heard: Heard, record: RunRecord | undefined, by: string) {
  if (heard.thread.on !== "pull") return refuse("`/larch fix` belongs on larch's pull request.");
  if (!heard.note) return refuse("`/larch fix` needs your words after it.");
  if (by === "nothing" || record?.state === "refused") return refuse("The run has ended, and changes nothing more.");
  if (by === "ci" && record?.envelope?.error_code === "CI_FAILED") await requeue(watcher, record);
  else if (by === "person" || by === "ci") return refuse("The run waits at a question. Answer that first.");
  task.tries = 0;
  return { text: `This change is asked for:\n\n${heard.note}`, isTaken: true, isRequest: true } satisfies Reply;
}
