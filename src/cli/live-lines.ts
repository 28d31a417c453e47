import { renderCost, sumUsage, type Usage } from "../agent/usage.ts";
import { excerpt, printable, renderDuration } from "../base/text.ts";
import { describeCall } from "../store/describe-call.ts";
import type { RunEvent } from "../store/types.ts";

export interface LiveLines {
  follow(event: RunEvent, run: string, label: string): void;
  pin(lines: () => string[]): Disposable;
  clear(): void;
  draw(): void;
  /** Leaves the terminal to someone else. */
  suspend(): Disposable;
}

const REDRAW_MS = 250;

export function createLiveLines(stream: NodeJS.WriteStream, usageOf: (run: string) => Usage | undefined): LiveLines {
  const agents = new Map<string, { run: string; title: string; since: number; doing: string }>();
  let drawn = 0;
  let suspended = false;
  let pinned: (() => string[]) | undefined;

  const clear = (): void => {
    // From the first column, since the terminal echoes a ^C.
    if (drawn > 0) stream.write(`\r\x1b[${drawn}A\x1b[J`);
    drawn = 0;
  };
  const draw = (): void => {
    clear();
    if (suspended) return;
    const room = Math.max(1, (stream.rows || 24) - 2);
    const table = pinned?.().slice(0, Math.max(Math.ceil(room / 2), room - agents.size)) ?? [];
    const atWork = [...agents.values()].slice(0, room - table.length).map(({ run, title, since, doing }) => {
      const cost = renderCost(usageOf(run) ?? sumUsage([]));
      return `▸ ${title} ${renderDuration(Date.now() - since)} · ${cost} so far${doing && ` · ${doing}`}`;
    });
    // A line that wrapped could not be cleared again.
    const lines = [...table, ...atWork].map((line) => Bun.sliceAnsi(line, 0, (stream.columns || 80) - 1));
    if (lines.length === 0) return;
    stream.write(`${lines.join("\n")}\n`);
    drawn = lines.length;
  };
  setInterval(draw, REDRAW_MS).unref();

  return {
    follow(event, run, label) {
      if (!("key" in event)) return;
      const id = `${run} ${event.key}`;
      const agent = agents.get(id);
      if (event.type === "activity" && agent) agent.doing = event.text;
      if (event.type === "call_start") {
        agents.set(id, {
          run,
          title: excerpt(printable(`${label}${describeCall(event)}: ${event.vendor},`), 100),
          since: Date.now(),
          doing: "",
        });
        draw();
      }
      if (event.type === "call_end") agents.delete(id);
    },
    pin(lines) {
      pinned = lines;
      return {
        [Symbol.dispose]() {
          pinned = undefined;
        },
      };
    },
    clear,
    draw,
    suspend() {
      suspended = true;
      clear();
      return {
        [Symbol.dispose]() {
          suspended = false;
        },
      };
    },
  };
}
