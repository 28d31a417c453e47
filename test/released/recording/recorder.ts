import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/world.ts";
import { capture } from "./capture.ts";
import type { Cut } from "./format.ts";

/** Drives a release's binary in a world, and takes cuts of what it leaves there. */
export function recorder(binary: string, world) {
  let current: Bun.Subprocess;
  // The log names a vendor's program, and a paused design takes the log into a commit, where no placeholder can stand.
  const config = join(world.larchHome, "config.toml");
  if (existsSync(config)) {
    const text = readFileSync(config, "utf8").replaceAll("argv = [", 'argv = ["/usr/bin/env", ');
    writeFiles(world.larchHome, { "config.toml": text });
  }

  async function larch(args: string[], outcome?: string) {
    const [command, ...rest] = args;
    const child = Bun.spawn([binary, command, "--json", ...rest], { cwd: world.repo, env: world.env, stderr: "pipe" });
    current = child;
    world.onDispose(() => child.kill("SIGKILL"));
    const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    const result = child.signalCode ? { outcome: "killed" } : JSON.parse(stdout);
    if (outcome ? ![result.outcome, result.error_code].includes(outcome) : !result.ok)
      throw new Error(`larch ${args.join(" ")} was to end as ${outcome ?? "ok"}:\n${stderr}\n${stdout}`);
    return result;
  }

  async function cut(at: string, { run: wanted = "", folders = undefined } = {}): Promise<Cut> {
    const { run, events } = await larch(wanted ? ["logs", wanted] : ["logs"]);
    const paid = events.filter(({ type }) => type === "call_end").map(({ role }) => role);
    return { at, run, paid, pieces: capture(world, folders) };
  }

  /** Runs a command to its end, with a cut after each write to its journal. */
  async function cutEachWrite(args: string[], outcome: string): Promise<Cut[]> {
    const flag = join(world.dir, "standing-still");
    writeFiles(world.larchHome, { "plugins/cut/index.ts": readFileSync(join(import.meta.dir, "cut-plugin.ts")) });
    const ending = larch(["cut", flag, "--", ...args], outcome);
    const cuts: Cut[] = [];
    while (!(await Promise.race([ending, Bun.sleep(20)]))) {
      if (!existsSync(flag)) continue;
      // Lets a git command that larch had started come to its end.
      await Bun.sleep(150);
      cuts.push(await cut(readFileSync(flag, "utf8")));
      rmSync(flag);
    }
    return cuts;
  }

  async function kill() {
    current.kill("SIGKILL");
    await current.exited;
  }

  return { larch, cut, cutEachWrite, kill };
}
