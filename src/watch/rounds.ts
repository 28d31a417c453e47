// What a watcher does each time that it wakes: poll the forge, settle its tasks, hear commands, and fill the slots.
import { LarchError, messageOf } from "../base/errors.ts";
import { countTroubles, type Next, type Slots } from "../fleet/scheduler.ts";
import { isForgeFault } from "../forge/faults.ts";
import { splitTitle } from "../forge/titles.ts";
import type { Envelope } from "../outcome/envelope.ts";
import type { Board } from "./board.ts";
import type { Watcher } from "./context.ts";
import { hearCommands } from "./hear.ts";
import { type Backlog, takeNext, type Verdict } from "./intake.ts";
import { backOff, isOutage } from "./remedy.ts";
import { isOverBudget } from "./runs.ts";
import { settle } from "./settle.ts";
import { startTask } from "./start.ts";
import type { Task } from "./state.ts";
import { waitsForQuota } from "./turn.ts";

/** After many like failures, no new issue is taken for so many polls. */
const POLLS_AFTER_TROUBLE = 60;

export function createRounds(watcher: Watcher, board: Board) {
  const { host, forge, options, tasks, turns, state, pollMs } = watcher;
  const backlog: Backlog = { issues: new Map(), passed: new Map() };
  /** What failed at its last tries, and when it is tried again. */
  const failures = new Map<string, { count: number; at: number }>();
  const troubles = countTroubles();
  let [pollAt, takeAt] = [0, 0];
  let held = "";

  /** A fault that is one issue's own must not stop the others. Gives undefined after one, and while it backs off. */
  const attempt = async <Value>(key: string, work: () => Promise<Value>): Promise<Value | undefined> => {
    const last = failures.get(key);
    if (last && Date.now() < last.at) return undefined;
    try {
      const value = await work();
      failures.delete(key);
      return value;
    } catch (error) {
      if (host.signal.aborted || concernsAll(error)) throw error;
      const count = last?.count ?? 0;
      failures.set(key, { count: count + 1, at: Date.now() + backOff(count, pollMs) });
      host.warn(`Cannot see to ${key} for now. ${messageOf(error)}`);
      return undefined;
    }
  };
  const seeTo = async (task: Task, work: () => ReturnType<typeof startTask>): Promise<void> => {
    const status = await attempt(`#${task.number}`, work);
    state.save(task);
    board.set(task, status ?? { state: "held", detail: "until the next look" });
    if (status?.state !== "ended" || task.kind !== "issue") return;
    // The last poll's copy may show a label that is off by now.
    backlog.issues.delete(task.number);
    pollAt = 0;
  };
  const settleOne = (task: Task) => seeTo(task, () => settle(watcher, task, backlog.issues.get(task.number)));

  const poll = async (): Promise<void> => {
    pollAt = Date.now() + pollMs;
    const listed = await forge.issues.list({ labels: [options.label] });
    backlog.issues = new Map(listed.map((issue) => [issue.number, issue]));
    for (const number of backlog.passed.keys()) if (!backlog.issues.has(number)) backlog.passed.delete(number);
    board.keep((key) => tasks.has(key) || backlog.issues.has(Number(key)));
    // Questions first, so that an answer to one which was posted just before a crash finds it.
    for (const task of [...tasks.values()]) await settleOne(task);
    const hasCounted = await hearCommands(watcher, async (comment, work) =>
      Boolean(await attempt(`the comment ${comment}`, () => work().then(() => true))),
    );
    if (hasCounted) pollAt = 0;
  };

  const ended = (task: Task, envelope: Envelope): void => {
    pollAt = 0;
    if (task.fault) host.warn(`#${task.number}: ${envelope.message} ${envelope.hint ?? ""}`);
    else host.info(`Run ${task.run} ${envelope.outcome}: ${envelope.message}`);
    if (troubles(envelope) > 0) takeAt = Date.now() + POLLS_AFTER_TROUBLE * pollMs;
  };

  const whyTakeNone = (): string => {
    if (isOverBudget(watcher)) return `The budget of $${options.dailyBudget} for 24 hours is spent.`;
    if (Date.now() < takeAt) return "Several runs in a row have met the same trouble.";
    const isOut = [...tasks.keys()].some((key) => board.get(key)?.detail.startsWith("QUOTA_EXCEEDED"));
    return isOut || [...turns.values()].some(waitsForQuota) ? "A vendor's quota is used up." : "";
  };

  const takeIssue = async (): Promise<Task | undefined> => {
    const why = whyTakeNone();
    if (why && why !== held) host.warn(`${why} No new issue is taken for now.`);
    held = why;
    if (why) return undefined;
    return takeNext(watcher, backlog, async ({ number, title }, work) => {
      const failed: Verdict = { state: "held", detail: "until the next look" };
      const verdict = (await attempt(`#${number}`, work)) ?? failed;
      if (!("key" in verdict)) board.set({ key: String(number), number, title: splitTitle(title).text }, verdict);
      return verdict;
    });
  };

  /** Gives whether it did anything. Work that has begun comes before a new issue. */
  const fill = async (slots: Slots): Promise<boolean> => {
    const needsNoSlot = (task: Task): boolean => watcher.queue !== undefined && task.kind === "issue";
    const [ready] = [...tasks.values()]
      .filter((task) => board.get(task.key)?.state === "ready" && (slots.isFree() || needsNoSlot(task)))
      .sort((a, b) => a.number - b.number);
    if (ready) await seeTo(ready, () => startTask(watcher, ready, slots, (envelope) => ended(ready, envelope)));
    const taken = !ready && (slots.isFree() || watcher.queue) ? await takeIssue() : undefined;
    if (taken) await settleOne(taken);
    return Boolean(ready ?? taken);
  };

  let isQuiet = false;
  const step = async (slots: Slots): Promise<Next> => {
    const isIdle = slots.underWay() === 0;
    const polls = Date.now() >= pollAt || (options.once && isIdle && isQuiet);
    if (polls) await poll();
    isQuiet = pollAt > 0 && !(await fill(slots));
    if (!isQuiet || pollAt === 0) return "again";
    if (!options.once || slots.underWay() > 0) return "wait";
    return polls && isIdle ? "empty" : "again";
  };

  const inLine = (): number => [...backlog.issues.keys()].filter((number) => !board.get(String(number))).length;
  return { step, inLine, whyHeld: () => held };
}

/** The forge or the queue is down, or the token has lapsed. */
export function concernsAll(error: unknown): boolean {
  return (error instanceof LarchError && isOutage(error.code)) || isForgeFault(error, "auth");
}
