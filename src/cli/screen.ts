import { LogLevels } from "consola/core";
import type { Env } from "../base/dirs.ts";
import type { Origin } from "../outcome/envelope.ts";
import type { Screen } from "../session/screen.ts";
import { createDescriber, describeEvent } from "../store/describe-event.ts";
import type { RunEvent } from "../store/types.ts";
import { createLiveLines } from "./live-lines.ts";
import { createLog, LOG_LEVELS, labelOf } from "./log.ts";

export interface Terminal extends Screen {
  attend(run: string, origin: () => Origin): Disposable;
  /** The runs that are going on in this process. */
  running(): Origin[];
  close(): void;
}

/** Progress on stderr: plain lines and, on a terminal, a live line for each agent at work below them. */
export function createScreen(env: Env, stop: AbortController): Terminal {
  const running = new Map<string, () => Origin>();
  const usageOf = (run: string) => running.get(run)?.().usage;
  const stream = process.stderr.on("error", () => {});
  const live = stream.isTTY && env.TERM !== "dumb" ? createLiveLines(stream, usageOf) : undefined;
  const log = createLog(stream, live, live !== undefined && !env.NO_COLOR);
  const runs = new Map<string, ReturnType<typeof createDescriber>>();
  let [firstRun, isSeveral] = ["", false];
  const tagOf = (run?: string): string => (run && isSeveral ? run.slice(0, 6) : "");
  const lastWait = new Map<string | undefined, string>();
  const refused = new Map<string | undefined, Set<string>>();
  let asking: Promise<unknown> = Promise.resolve();

  const levelOf = (event: RunEvent, run?: string): "warn" | "info" | "debug" => {
    if (event.type === "notice") return event.level;
    if (event.type === "session") return "warn";
    if (event.type === "refusal") {
      // Each round of the checks meets the same again.
      const [told, refusal] = [refused.getOrInsertComputed(run, () => new Set()), JSON.stringify(event.refusal)];
      const isRepeat = told.has(refusal);
      told.add(refusal);
      return isRepeat ? "debug" : "warn";
    }
    if (event.type === "step" || event.type === "activity") return "debug";
    if (event.type === "call_start") return live ? "debug" : "info";
    if (event.type !== "wait" || event.reason === null) return "info";
    // A poll says the same each time, and a gate shows its own question.
    const isRepeat = lastWait.get(run) === event.reason || event.reason.startsWith("for an answer");
    lastWait.set(run, event.reason);
    return isRepeat ? "debug" : "info";
  };

  const prompt: Screen["ask"] = async (gate, signal) => {
    if (signal.aborted) return undefined;
    using _ = live?.suspend();
    // A line would garble the open prompt.
    log.pauseLogs();
    try {
      const answer = await (await import("./gate-prompt.ts")).promptGate(gate, signal);
      // A prompt takes Ctrl-C as a key, and it must still stop every run.
      if (!answer && !signal.aborted) stop.abort();
      return answer;
    } finally {
      log.resumeLogs();
    }
  };

  return {
    show(event, run) {
      firstRun ||= run ?? "";
      isSeveral ||= run !== undefined && run !== firstRun;
      const describe = run ? runs.getOrInsertComputed(run, createDescriber) : describeEvent;
      const tag = tagOf(run);
      const isHidden = event.type === "call_start" && log.level < LogLevels.info;
      if (!isHidden) live?.follow(event, run ?? "", labelOf(tag));
      const message = describe(event);
      if (message !== undefined) log[levelOf(event, run)]({ tag, args: [message] });
    },
    setVerbosity(verbosity) {
      const before = log.level;
      log.level = LOG_LEVELS[verbosity];
      return {
        [Symbol.dispose]() {
          log.level = before;
        },
      };
    },
    ask(gate, signal, run?: string) {
      const answer = asking.then(() => prompt({ ...gate, question: `${labelOf(tagOf(run))}${gate.question}` }, signal));
      asking = answer.catch(() => {});
      return answer;
    },
    attend(run, origin) {
      running.set(run, origin);
      return {
        [Symbol.dispose]() {
          for (const map of [running, runs, lastWait, refused]) map.delete(run);
        },
      };
    },
    pin: (lines) => live?.pin(lines) ?? new DisposableStack(),
    running: () => [...running.values()].map((origin) => origin()),
    close: () => void live?.suspend(),
  };
}
