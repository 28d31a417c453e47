import { type Ending, endingOfError, type Origin } from "../outcome/envelope.ts";
import { interrupted } from "../outcome/parking.ts";
import { printEnding, printEndingNow } from "./print.ts";
import type { Terminal } from "./screen.ts";

interface Invocation {
  command: string | null;
  json: boolean;
  screen: Terminal;
  /** Aborted on the first Ctrl-C. */
  stop: AbortController;
}

/** Whatever ends the process, one ending is printed, which names the run to resume. Gives the usual way to end it. */
export function guardExit({ command, json, screen, stop }: Invocation): (ending: Ending) => Promise<never> {
  let finishing: Promise<never> | undefined;

  const onlyRun = (): Origin | undefined => (screen.running().length === 1 ? screen.running()[0] : undefined);
  const endingOf = (error: unknown): Ending => {
    const ending = endingOfError(onlyRun() ?? { command }, error);
    if (screen.running().length < 2) return ending;
    const hint = `${ending.envelope.hint ?? ""} \`larch runs\` lists the runs to resume.`.trim();
    return { ...ending, envelope: { ...ending.envelope, hint } };
  };
  const finish = (ending: Ending): Promise<never> => {
    screen.close();
    finishing ??= printEnding(ending, json).then(
      (status) => process.exit(status),
      (unprintable) => {
        finishing = undefined;
        return finish(endingOfError({ command }, unprintable));
      },
    );
    return finishing;
  };
  const fail = (error: unknown): void => void finish(endingOf(error));

  // Not SIGHUP: a handler for it would undo `nohup`.
  for (const name of ["SIGINT", "SIGTERM"]) {
    // The first signal stops cleanly. The second does not wait for that.
    process.on(name, () => (stop.signal.aborted ? fail(interrupted(onlyRun()?.run)) : stop.abort()));
  }
  process.on("uncaughtException", fail).on("unhandledRejection", fail);
  process.on("exit", () => {
    if (finishing) return;
    const ending = endingOf(new Error("A plugin called process.exit, or waits for what cannot come."));
    process.exitCode = ending.exit;
    screen.close();
    printEndingNow(ending, json);
  });
  return finish;
}
