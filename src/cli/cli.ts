import { createHost, createShared } from "../host/host.ts";
import { resolveCommand } from "../host/invoke.ts";
import { type Ending, endingOfError, endingOfResult } from "../outcome/envelope.ts";
import { type Catalog, createRegistry } from "../plugin/registry.ts";
import type { InnerHost } from "../session/inner-host.ts";
import { guardExit } from "./exit.ts";
import { createScreen } from "./screen.ts";

/** Runs the command line, prints how it ended, and exits. */
export async function runCli(catalog: Catalog, version: string, argv: string[]): Promise<never> {
  const flags = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined);
  const json = flags.includes("--json");
  const words = commandFirst(argv.filter((word, at) => word !== "--json" || at >= flags.length));
  // A plugin that logs must not spoil the one object on stdout.
  if (json) Object.assign(console, { log: console.error, info: console.error, debug: console.error });
  const stop = new AbortController();
  const screen = createScreen(process.env, stop);
  const shared = createShared();
  const finish = guardExit({ command: words[0] ?? null, json, screen, stop });

  const host = createHost({
    version,
    cwd: process.cwd(),
    env: process.env,
    json,
    interactive: !json && process.stdin.isTTY === true && process.stderr.isTTY === true,
    signal: stop.signal,
    screen,
    shared,
    registryFor: (own) => createRegistry(catalog, own),
  });
  const wantsHelp = flags.includes("--help") || flags.includes("-h");
  const ending = await dispatch(host, words, wantsHelp);
  await shared[Symbol.asyncDispose]();
  return finish(ending);
}

/** Like `--json`, these two may stand before the command. */
function commandFirst(words: string[]): string[] {
  const at = words.findIndex((word) => word !== "--quiet" && word !== "--verbose");
  return at === -1 ? [] : [...words.slice(at, at + 1), ...words.toSpliced(at, 1)];
}

async function dispatch(host: InnerHost, words: string[], wantsHelp: boolean): Promise<Ending> {
  const [first = "help"] = words;
  if (wantsHelp || first === "help") return help(host, words);
  if (first !== "--version" && first !== "-v") return host.invoke(words);
  const { version } = host;
  return endingOfResult({ command: "version" }, { outcome: "shown", message: version, version });
}

async function help(host: InnerHost, words: string[]): Promise<Ending> {
  const name = words.find((word) => word !== "help" && !word.startsWith("-"));
  try {
    const { renderCommandHelp, renderOverview, renderStart } = await import("./help.ts");
    const text =
      name === undefined
        ? (words.length === 0 ? renderStart : renderOverview)(host.version, await host.registry.commands())
        : await renderCommandHelp((await resolveCommand(host, [name])).command);
    return endingOfResult({ command: "help" }, { outcome: "shown", message: text });
  } catch (error) {
    return endingOfError({ command: "help" }, error);
  }
}
