import { type Script, scriptAgents } from "./agents.ts";
import { serveGitHub } from "./github.ts";
import { killAfterEachWrite } from "./intercept.ts";
import { createWorld } from "./world.ts";

export const APP = "src/app.js";
export const PLANTED_KEY = `ghp_${"aB3dE6gH9".repeat(4)}`;
export const value = (number: number) => `export const a = ${number};\n`;

export const USUAL_MOVES = {
  coder: { write: { [APP]: value(2) } },
  triager: { reply: { duplicate_of: null, reason: "It is new." } },
};

/** A world with GitHub, designed issue #1, and agents whose coder sets the value to 2 unless `script` says otherwise. */
export function createGitHubWorld(script: Script = () => undefined, { files = {}, ...options } = {}) {
  const world = createWorld({ [APP]: value(1), ...files });
  const github = serveGitHub(world, options);
  const calls = scriptAgents(world, async (request) => {
    return (await script(request)) ?? USUAL_MOVES[request.role];
  });
  return Object.assign(world, {
    github,
    calls,
    issue: github.addDesigned(),
    roles: () => calls.map(({ role }) => role),
    implement: (...args: string[]) => world.json(["implement", "--panel", "quick", ...args]),
    killAfterEachWrite: (args: string[]) => killAfterEachWrite(world, github, args),
    /** The user's own branch `feature`, checked out, with one commit. */
    branchOut(changes: Record<string, string> = { [APP]: value(2) }) {
      world.git("switch", "-q", "-c", "feature");
      return world.commit(changes, "Raise the value\n\nIt was too low.");
    },
  });
}
