import { type ConsolaInstance, type ConsolaReporter, createConsola, LogLevels } from "consola/core";
import { colors } from "consola/utils";
import type { Verbosity } from "../arguments/verbosity.ts";
import { printable } from "../base/text.ts";
import type { LiveLines } from "./live-lines.ts";

export const LOG_LEVELS: Record<Verbosity, number> = { quiet: LogLevels.warn, verbose: LogLevels.debug };

/** Writes plain lines, above the live ones where there are any. A line's tag names its run. */
export function createLog(stream: NodeJS.WriteStream, live: LiveLines | undefined, colored: boolean): ConsolaInstance {
  const warning = colored ? colors.yellow("warning:") : "warning:";
  const reporter: ConsolaReporter = {
    log({ type, tag, args }) {
      const line = printable(`${labelOf(tag)}${args.join(" ")}`);
      live?.clear();
      stream.write(`${type === "warn" ? `${warning} ` : ""}${colored && type === "debug" ? colors.dim(line) : line}\n`);
      live?.draw();
    },
  };
  // Without a throttle, since two equal lines are two events.
  return createConsola({ level: LogLevels.info, throttle: 0, reporters: [reporter] });
}

export function labelOf(tag: string): string {
  return tag && `[${tag}] `;
}
