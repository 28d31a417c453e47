// Makes one change in each clone: as a contributor would, and then with `larch implement` and no config.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { coded, scriptAgents } from "../../test/support/agents.ts";
import type { World } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";
import { asInCi, cloneInto, commandsOf, failureOf, findSource, listClones } from "./clones.ts";

const MESSAGE = "docs: add a note";
const COMMIT_HOOKS = ["pre-commit", "commit-msg"];
/** The one manager that no install script sets up. A project may have it in its own environment. */
const INSTALL_PRE_COMMIT =
  '[ ! -f .pre-commit-config.yaml ] || PATH="$PWD/.venv/bin:$PATH" pre-commit install --install-hooks';

interface Plain {
  /** What the contributor wrote, once more after hooks that refused the first. */
  changes: Record<string, string>[];
  passing: string[];
  failing: string[];
  hooks: "none" | "pass" | "reformat" | "refuse once" | "fail";
  /** The contributor's files after the commit. */
  tree?: string;
}

interface Row {
  wanted: number;
  kept: number;
  isSameCommit: boolean;
}

export default async function measure(): Promise<Figure[]> {
  const clones = listClones("repositories");
  if (clones.length === 0) return [];
  console.log("| Repository | Commit | Passes in a plain clone | Under larch | Hooks | Outcome |");
  console.log("|---|---|---|---|---|---|");
  const rows: Row[] = [];
  for (const clone of clones) rows.push(await compare(clone));

  const share = (name: string, part: number, whole: number): Figure => ({
    name,
    value: part / whole,
    atLeast: 1,
    detail: `${part} of ${whole}`,
  });
  const sum = (of: (row: Row) => number): number => rows.reduce((total, row) => total + of(row), 0);
  const [kept, wanted, same] = [sum((row) => row.kept), sum((row) => row.wanted), sum((row) => +row.isSameCommit)];
  return [
    share("checks that pass in a plain clone and under larch", kept, wanted),
    share("repositories where larch commits the same files as a contributor", same, rows.length),
  ];
}

async function compare(clone: string): Promise<Row> {
  using world = cloneInto(clone);
  const commit = world.git("rev-parse", "--short", "HEAD");
  const { changes, passing, failing, hooks, tree } = await contribute(world);
  scriptAgents(world, ({ role }) =>
    role === "coder" ? { write: changes.shift(), reply: coded({ commit_message: MESSAGE }) } : undefined,
  );
  const result = await world.json(["implement", "Add a note", "--panel", "quick"]);
  const checks: { command: string; passed: boolean }[] = result.checks ?? [];
  const kept = passing.filter((wanted) => checks.some(({ command, passed }) => passed && command === wanted)).length;
  const isCommitted = result.outcome === "committed" && changes.length === 0;
  const isSameCommit = isCommitted && world.git("rev-parse", `${result.branch}^{tree}`) === tree;

  const listed = [...passing.map((command) => `\`${command}\``), ...failing.map((command) => `not \`${command}\``)];
  const outcome = isSameCommit ? "the same commit" : result.outcome;
  const cells = [basename(clone), commit, listed.join(", "), `${kept} of ${passing.length}`, hooks, outcome];
  console.log(`| ${cells.join(" | ")} |`);
  if (kept < passing.length || !isSameCommit) console.error(result);
  return { wanted: passing.length, kept, isSameCommit };
}

/** Installs, commits and checks. Leaves the checkout where it began, but installed and with its hooks. */
async function contribute(world: World): Promise<Plain> {
  const passes = async (command: string): Promise<boolean> => {
    const failure = await failureOf(world, command);
    if (failure) console.error(failure);
    return !failure;
  };
  const { setup = "true", checks } = await commandsOf(world);
  for (const command of [setup, INSTALL_PRE_COMMIT]) {
    if (!(await passes(command))) return { changes: [changeOf(world)], passing: [], failing: [command], hooks: "none" };
  }

  const start = world.git("rev-parse", "HEAD");
  const plain: Plain = { ...(await commitChange(world)), passing: [], failing: [] };
  for (const check of checks) plain[(await passes(asInCi(check))) ? "passing" : "failing"].push(check);
  world.git("reset", "--quiet", "--hard", start);
  return plain;
}

/** Where there are hooks, its lines first end in spaces. A formatter or a linter then shows that it ran. */
async function commitChange(world: World): Promise<Pick<Plain, "changes" | "hooks" | "tree">> {
  const folder = world.git("rev-parse", "--path-format=absolute", "--git-path", "hooks");
  const hasHooks = COMMIT_HOOKS.some((hook) => existsSync(join(folder, hook)));
  const [sloppy, tidy] = [changeOf(world, hasHooks ? "  " : ""), changeOf(world)];
  const files = Object.keys(tidy);
  const tryCommit = async (change: Record<string, string>): Promise<string | undefined> => {
    world.write(change);
    const commit = `git add ${files.join(" ")} && git commit --quiet -m '${MESSAGE}'`;
    return failureOf(world, `${commit} || { ${commit}; }`);
  };
  const isRefused = (await tryCommit(sloppy)) !== undefined;
  const failure = isRefused ? await tryCommit(tidy) : undefined;
  if (failure) console.error(failure);
  const isReformatted = files.some((file) => world.read(file) !== sloppy[file]);
  // Some hooks reformat a file and leave it unstaged.
  world.git("add", ...files);
  return {
    changes: isRefused ? [sloppy, tidy] : [sloppy],
    hooks: !hasHooks ? "none" : failure ? "fail" : isRefused ? "refuse once" : isReformatted ? "reformat" : "pass",
    tree: world.git("write-tree"),
  };
}

/** The file at the top calls for all checks of a workspace, and the source for the hooks of its language. */
function changeOf(world: World, lineEnd = ""): Record<string, string> {
  const source = findSource(world);
  return {
    "NOTE.md": `# Note\n\nA line.${lineEnd}\n`,
    ...(source && { [source.file]: `${source.mark} A note.${lineEnd}\n${world.read(source.file)}` }),
  };
}
