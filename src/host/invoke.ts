import type { Command, Host, Skill } from "../api/index.ts";
import type { ArgumentDefinitions, Arguments } from "../arguments/definitions.ts";
import { definitionsOf, parseArguments } from "../arguments/parse.ts";
import { refuseSlips } from "../arguments/slips.ts";
import { takeVerbosity } from "../arguments/verbosity.ts";
import { hasCode, usageError } from "../base/errors.ts";
import { type Ending, endingOfError, endingOfResult } from "../outcome/envelope.ts";
import { interrupted } from "../outcome/parking.ts";
import type { InnerHost } from "../session/inner-host.ts";

/** Runs one command line to its end. */
export async function invoke(host: InnerHost, argv: string[], id?: string): Promise<Ending> {
  let name: string | null = null;
  try {
    const { command, rest } = await resolveCommand(host, argv);
    name = command.name;
    refuseSlips(name, definitionsOf(command), rest, host.cwd);
    const { args, verbosity } = takeVerbosity(command.args, parseArguments(name, definitionsOf(command), rest), rest);
    using _ = verbosity && host.screen.setVerbosity(verbosity);
    if (command.kind === "skill") return await (await import("../run/start.ts")).start(host, command, args, id);
    const result = await command.run(host, args as Arguments<ArgumentDefinitions>);
    return endingOfResult({ command: name }, result);
  } catch (error) {
    return endingOfError({ command: name ?? argv[0] ?? null }, host.signal.aborted ? interrupted() : error);
  }
}

/** A plugin or a reserved command comes before an alias, and an alias before a built-in that came later. */
export async function resolveCommand(
  host: Host,
  [name, ...rest]: string[],
): Promise<{ command: Command | Skill; rest: string[] }> {
  if (name === undefined || name.startsWith("-"))
    throw usageError("The command must come first.", "See `larch --help`.");
  const isAlias = (await host.registry.shadowed(name)).some(({ by }) => by === "alias");
  try {
    if (!isAlias) return { command: await host.registry.command(name), rest };
  } catch (error) {
    if (!hasCode(error, "UNKNOWN_COMMAND") || !Object.hasOwn((await host.config()).aliases, name)) throw error;
  }
  const words = splitWords((await host.config()).aliases[name] ?? "");
  const [target = "", ...given] = words[0] === "larch" ? words.slice(1) : words;
  if (given.includes("--json"))
    throw usageError(`The alias ${name} holds --json.`, "Give that flag on the command line.");
  return { command: await host.registry.command(target), rest: [...given, ...rest] };
}

/** At spaces outside quotes. Nothing is expanded. */
function splitWords(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}
