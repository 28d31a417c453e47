import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { scoped } from "../design/support.ts";
import { type AgentRequest, coded, type Script } from "./agents.ts";
import { createForgeWorld, type Serve } from "./forge-world.ts";
import { planBlock } from "./github.ts";

export const fileOf = (part: number) => `src/part-${part}.js`;
export const partOf = ({ prompt }: AgentRequest) => Number(/\bpart[- ](\d+)/.exec(prompt)?.[1]);
export const WATCH = ["watch", "--panel", "quick"];

const planOf = (part: number) =>
  `## Goal\nAdd part ${part}.\n\n### NEW: ${fileOf(part)}\nAdd it.\n\n## Test plan\nRead it.\n\ndiff_lines: 1`;

export const asks = (question: string) => ({ reply: coded({ status: "needs_answers", questions: [question] }) });
export const writes = (part: number, text: string, summary = "Made the change.") => ({
  write: { [fileOf(part)]: `${text}\n` },
  reply: coded({ summary, commit_message: `Work on part ${part}` }),
});

function usualMove(request: AgentRequest) {
  const part = partOf(request);
  return {
    explorer: { reply: scoped({ outline: `Add a file for part ${part}.` }) },
    drafter: { reply: { plan: planOf(part) } },
    diagrammer: { reply: { mermaid: 'flowchart LR\n  A["part"] --> B["callers"]' } },
    coder: writes(part, `export const part = ${part};`),
    fixer: writes(part, `export const mended = ${part};`, "T1 (changed): Renamed it."),
  }[request.role];
}

/** A forge whose issues each ask for a file of their own, and agents who write it unless `script` says otherwise. */
export async function createWatchWorld(serve: Serve, script: Script = () => undefined, { poll = 0.2, ...rest } = {}) {
  const world = await createForgeWorld(serve, async (request) => (await script(request)) ?? usualMove(request), {
    settings: { poll_seconds: poll },
    ...rest,
  });
  const { forge } = world;
  return Object.assign(world, {
    /** Gives its number. */
    addPart: (part: number, { designed = true, text = "", ...fields } = {}) =>
      forge.addIssue({
        title: `${designed ? "[DESIGNED] " : ""}Add part ${part}`,
        body: `It lacks ${fileOf(part)}. ${text}${designed ? `\n\n${planBlock(planOf(part))}` : ""}`,
        labels: ["larch"],
        ...fields,
      }),
    once: (...args: string[]) => world.json([...WATCH, "--once", ...args]),
    /** The bodies of the comments whose marker opens with this word. */
    posted: async (number: number, kind: string) =>
      (await forge.comments(number)).flatMap(({ body }) => (body.startsWith(`<!-- larch:${kind} `) ? body : [])),
    /** The newest of an issue. */
    pullOf: async (issue: number) => (await forge.pulls()).findLast(({ body }) => body.includes(`Closes #${issue}\n`)),
    /** Another machine: a clone of its own and, unless it is given one, a state folder of its own. */
    machine(name: string, state = join(world.dir, name, "state")) {
      const cwd = join(world.dir, name, "clone");
      mkdirSync(state, { recursive: true });
      if (state !== world.larchHome) copyFileSync(join(world.larchHome, "config.toml"), join(state, "config.toml"));
      world.git("clone", "-q", "--no-local", "-b", "main", forge.git("rev-parse", "--absolute-git-dir"), cwd);
      world.git("-C", cwd, "remote", "set-url", "origin", world.git("remote", "get-url", "origin"));
      return { cwd, env: { LARCH_HOME: state } };
    },
  });
}
