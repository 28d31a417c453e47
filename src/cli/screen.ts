import { createConsola } from "consola/core";
import { colors } from "consola/utils";
import type { Env } from "../base/dirs.ts";
import { printable } from "../base/text.ts";
import type { Origin } from "../outcome/envelope.ts";
import type { Screen } from "../session/screen.ts";
import { describeEvent } from "../store/describe-event.ts";
import type { RunEvent } from "../store/types.ts";
import { createLiveLines } from "./live-lines.ts";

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
  const warning = live && !env.NO_COLOR ? colors.yellow("warning:") : "warning:";
  const log = createConsola({
    level: 3,
    throttle: 0,
    reporters: [{ log: ({ type, args }) => stream.write(`${type === "warn" ? `${warning} ` : ""}${args[0]}\n`) }],
  });
  const runs = new Set<string>();
  const labelOf = (run?: string): string => (run && runs.size > 1 ? `[${run.slice(0, 6)}] ` : "");
  const lastWait = new Map<string | undefined, string>();
  /** While a prompt is open, the lines that would garble it. */
  let held: (() => void)[] | undefined;
  let asking: Promise<unknown> = Promise.resolve();

  const isNews = (event: RunEvent, run?: string): boolean => {
    if (event.type === "step" || event.type === "activity") return false;
    if (event.type === "call_start") return !live;
    if (event.type !== "wait" || event.reason === null) return true;
    // A poll says the same each time, and a gate shows its own question.
    const isRepeat = lastWait.get(run) === event.reason || event.reason.startsWith("for an answer");
    lastWait.set(run, event.reason);
    return !isRepeat;
  };

  const prompt: Screen["ask"] = async (gate, signal) => {
    if (signal.aborted) return undefined;
    using _ = live?.suspend();
    held = [];
    try {
      const answer = await (await import("./gate-prompt.ts")).promptGate(gate, signal);
      // A prompt takes Ctrl-C as a key, and it must still stop every run.
      if (!answer && !signal.aborted) stop.abort();
      return answer;
    } finally {
      for (const print of held) print();
      held = undefined;
    }
  };

  return {
    show(event, run) {
      if (run) runs.add(run);
      const label = labelOf(run);
      const text = isNews(event, run) ? describeEvent(event) : undefined;
      live?.follow(event, run ?? "", label);
      if (text === undefined) return;
      const warns =
        event.type === "refusal" || event.type === "session" || (event.type === "notice" && event.level === "warn");
      const print = (): void => {
        live?.clear();
        log[warns ? "warn" : "info"](printable(`${label}${text}`));
        live?.draw();
      };
      if (held) held.push(print);
      else print();
    },
    ask(gate, signal, run?: string) {
      const answer = asking.then(() => prompt({ ...gate, question: `${labelOf(run)}${gate.question}` }, signal));
      asking = answer.catch(() => {});
      return answer;
    },
    attend(run, origin) {
      running.set(run, origin);
      return { [Symbol.dispose]: () => void running.delete(run) };
    },
    running: () => [...running.values()].map((origin) => origin()),
    close: () => void live?.suspend(),
  };
}
