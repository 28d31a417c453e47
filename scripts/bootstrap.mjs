// The entry of every npm script. It needs only Node, and gets the rest before it hands over to Bun.
import { delimiter, join } from "node:path";
import { findBun, installDependencies, modules } from "./setup/dependencies.mjs";
import { mendGlobalGitInstall } from "./setup/git-install.mjs";
import { handOver, root, step } from "./setup/processes.mjs";
import { installTools, pathWithTools } from "./setup/system.mjs";
import { SANDBOX_TOOLS, TEST_TOOLS } from "./setup/tools.mjs";

const [task, ...args] = process.argv.slice(2);

const TASKS = {
  build() {
    installDependencies({ dev: false });
    step(findBun(), ["scripts/build.ts"]);
  },
  start() {
    prepareBinary({ dev: false });
    const env = { ...process.env, PATH: pathOfUser() };
    handOver(join(root, "dist", "larch"), args, { cwd: process.env.INIT_CWD ?? process.cwd(), env });
  },
  test: () => runWithTestTools("scripts/test.ts"),
  bench: () => runWithTestTools("scripts/bench.ts"),
  lint() {
    installDependencies({ dev: true });
    step(join(modules, ".bin", "biome"), ["ci", "--error-on-warnings"]);
    step(join(modules, ".bin", "tsc"), []);
  },
  reference() {
    prepareBinary({ dev: true });
    step(findBun(), ["scripts/reference.ts"]);
  },
  prices() {
    installDependencies({ dev: true });
    step(findBun(), ["scripts/prices.ts"]);
  },
  release() {
    installDependencies({ dev: false });
    handOver(findBun(), ["scripts/release.ts", ...args]);
  },
  prepare: mendGlobalGitInstall,
  /** For scripts/launcher.sh, in a package whose dependencies npm has installed. */
  launcher: () => step(findBun(), ["scripts/build.ts", "--for-launcher", ...args]),
};

TASKS[task]();

function prepareBinary({ dev }) {
  if (!installTools(SANDBOX_TOOLS)) process.exit(2);
  installDependencies({ dev });
  step(findBun(), ["scripts/build.ts", "--if-stale"]);
}

function runWithTestTools(script) {
  prepareBinary({ dev: true });
  if (!installTools(TEST_TOOLS)) console.error("Going on without them.");
  handOver(findBun(), [script, ...args], { env: { ...process.env, PATH: pathWithTools(TEST_TOOLS) } });
}

/** npm puts its own folders first, where the `claude` and `codex` of the tests would hide the user's. */
function pathOfUser() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.slice(folders.findIndex((folder) => folder.endsWith("node-gyp-bin")) + 1).join(delimiter);
}
