import { type ArgsDef, renderUsage } from "citty";
import type { Command, Listing, Skill } from "../api/index.ts";
import { definitionsOf } from "../arguments/parse.ts";
import { renderTable } from "../base/text.ts";

const FIRST_COMMANDS = ["demo", "doctor", "review", "implement", "status", "resume"];

/** What a bare `larch` shows. */
export function renderStart(version: string, listings: Listing[]): string {
  const rows = FIRST_COMMANDS.flatMap((first) =>
    listings.filter(({ name }) => name === first).map(({ name, summary }) => [`  larch ${name}`, summary]),
  );
  return [
    headline(version),
    "",
    "Start with these:",
    renderTable(rows),
    "",
    "`larch --help` lists all commands, and `larch COMMAND --help` a command's flags.",
  ].join("\n");
}

export function renderOverview(version: string, listings: Listing[]): string {
  const groups = Map.groupBy(listings, ({ group }) => group);
  groups.delete("internal");
  const rows = [...groups].flatMap(([group, commands]) => [
    [""],
    [group],
    ...commands.map(({ name, summary }) => [`  ${name}`, summary]),
  ]);
  return [
    headline(version),
    "",
    "Usage: larch COMMAND [ARGUMENTS] [--json] [--quiet | --verbose]",
    renderTable(rows),
    "",
    "`larch COMMAND --help` shows a command's flags. New here? Try `larch demo`.",
  ].join("\n");
}

export async function renderCommandHelp(command: Command | Skill): Promise<string> {
  // citty takes a positional argument for required unless it is told otherwise.
  const entries = Object.entries(definitionsOf(command)).map(([name, own]) => [name, { required: false, ...own }]);
  const args: ArgsDef = Object.fromEntries(entries);
  const usage = await renderUsage({ meta: { name: `larch ${command.name}`, description: command.description }, args });
  return usage.replace(/ +$/gm, "").trimEnd();
}

function headline(version: string): string {
  return `larch ${version}: takes an issue to a merged pull request with a confined team of coding agents`;
}
