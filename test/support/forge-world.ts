import { afterAll, beforeAll, describe } from "bun:test";
import { type Script, scriptAgents } from "./agents.ts";
import { type GiteaServer, lacksGitea, serveGitea, startGitea } from "./gitea.ts";
import { stageOf } from "./github/stage.ts";
import { planBlock, serveGitHub } from "./github.ts";
import { APP, USUAL_MOVES, value } from "./github-world.ts";
import { killAfterEachWrite } from "./intercept.ts";
import type { Stage } from "./stage.ts";
import { createWorld, type World } from "./world.ts";

/** Gives a world its forge. `settings` go into `[github]`. */
export type Serve = (world: World, options?: { settings?: object }) => Promise<Stage>;

export function onGitHub(body: (serve: Serve) => void) {
  describe("GitHub", () => body(async (world, options) => stageOf(serveGitHub(world, { http: true, ...options }))));
}

/** One server for all tests of `body`, with a repository for each world. */
export function onGitea(body: (serve: (world: World, options?: object) => ReturnType<typeof serveGitea>) => void) {
  describe.skipIf(lacksGitea)("Gitea", () => {
    let server: GiteaServer;
    beforeAll(async () => {
      server = await startGitea();
    }, 120_000);
    afterAll(() => server?.stop());
    body((world, options) => serveGitea(world, server, options));
  });
}

export function onEachForge(body: (serve: Serve) => void) {
  onGitHub(body);
  onGitea(body);
}

/** A world on a forge, with agents whose coder sets the value to 2 unless `script` says otherwise. */
export async function createForgeWorld(
  serve: Serve,
  script: Script = () => undefined,
  { files = {}, ...options } = {},
) {
  const world = createWorld({ [APP]: value(1), ...files });
  const forge = await serve(world, options);
  const calls = scriptAgents(world, async (request) => (await script(request)) ?? USUAL_MOVES[request.role]);
  return Object.assign(world, {
    forge,
    calls,
    roles: () => calls.map(({ role }) => role),
    /** An issue that `larch implement` admits. */
    addDesigned: (fields = {}) =>
      forge.addIssue({ title: "[DESIGNED] Raise the value", body: `It is too low.\n\n${planBlock()}`, ...fields }),
    implement: (...args: string[]) => world.json(["implement", "--panel", "quick", ...args]),
    killAfterEachWrite: (args: string[]) => killAfterEachWrite(world, forge, args),
    /** The user's own branch `feature`, checked out, with one commit. */
    branchOut(changes: Record<string, string> = { [APP]: value(2) }) {
      world.git("switch", "-q", "-c", "feature");
      return world.commit(changes, "Raise the value\n\nIt was too low.");
    },
  });
}
