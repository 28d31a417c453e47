import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const PROJECT = join(import.meta.dir, "..", "..");
export const BINARY = join(PROJECT, "dist", "larch");

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    const isScript = typeof content === "string" && content.startsWith("#!");
    writeFileSync(join(folder, path), content, { mode: isScript ? 0o755 : 0o644 });
  }
}

/** The machine's PATH without the folders that hold a real vendor, so that no test finds one by accident. */
function pathWithoutVendors() {
  const vendors = ["claude", "codex", "cursor-agent", "gemini", "opencode", "qwen", "copilot"];
  const folders = (process.env.PATH ?? "").split(":");
  const system = (folder) => folder === "/usr/bin" || folder === "/bin";
  return folders.filter((PATH) => system(PATH) || !vendors.some((name) => Bun.which(name, { PATH }))).join(":");
}

type Options = { cwd?: string; env?: Record<string, string | undefined>; stdin?: string };

/** A user's machine in a temporary folder: a home, a repository with one commit, and larch. Use with `using`. */
export function createWorld(files: Record<string, string | Uint8Array> = { "src/app.js": "export const a = 1;\n" }) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "larch-test-")));
  const home = join(dir, "home");
  const repo = join(home, "repo");
  const larchHome = join(dir, "larch-home");
  for (const folder of [repo, larchHome, join(dir, "tmp")]) mkdirSync(folder, { recursive: true });
  writeFiles(home, { ".gitconfig": "[user]\nname = Test User\nemail = test@example.com\n" });
  const env: Record<string, string | undefined> = {
    PATH: pathWithoutVendors(),
    HOME: home,
    LARCH_HOME: larchHome,
    TMPDIR: join(dir, "tmp"),
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const cleanups: (() => void)[] = [];
  let config = "";

  const git = (...args: string[]) => {
    const result = Bun.spawnSync(["git", ...args], { cwd: repo, env });
    if (!result.success) throw new Error(`git ${args.join(" ")}: ${result.stderr}`);
    return result.stdout.toString().trim();
  };

  /** Starts larch; `done` is its end. */
  const start = (args: string[], options: Options = {}) => {
    const child = Bun.spawn([BINARY, ...args], {
      cwd: options.cwd ?? repo,
      env: { ...env, ...options.env },
      stdin: options.stdin === undefined ? "ignore" : Buffer.from(options.stdin),
      stdout: "pipe",
      stderr: "pipe",
    });
    cleanups.push(() => child.kill("SIGKILL"));
    const done = Promise.all([child.exited, child.stdout.text(), child.stderr.text()]).then(
      ([exit, stdout, stderr]) => ({ exit, stdout, stderr }),
    );
    return { child, done };
  };

  const world = {
    dir,
    home,
    repo,
    larchHome,
    env,
    git,
    start,
    larch: (args: string[], options?: Options) => start(args, options).done,
    /** Runs larch with `--json`, and gives the envelope with `exit` and `stderr` beside its fields. */
    async json(args: string[], options?: Options) {
      const { exit, stdout, stderr } = await start([...args, "--json"], options).done;
      if (!stdout.startsWith("{")) throw new Error(`No envelope (exit ${exit}):\n${stdout}\n${stderr}`);
      return { ...JSON.parse(stdout), exit, stderr };
    },
    write: (files: Record<string, string | Uint8Array>) => writeFiles(repo, files),
    read: (path: string) => readFileSync(join(repo, path), "utf8"),
    commit(files: Record<string, string | Uint8Array>, message = "Change files") {
      world.write(files);
      git("add", "-A");
      git("commit", "-q", "--allow-empty", "-m", message);
      return git("rev-parse", "HEAD");
    },
    /** Adds to the user's config.toml. Text that opens with a top-level key goes before the tables. */
    configure(toml: string) {
      config = toml.trimStart().startsWith("[") ? `${config}\n${toml}\n` : `${toml}\n${config}`;
      writeFiles(larchHome, { "config.toml": config });
    },
    onDispose: (cleanup: () => void) => void cleanups.push(cleanup),
    [Symbol.dispose]() {
      for (const cleanup of cleanups.reverse()) cleanup();
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  git("init", "-q", "-b", "main");
  world.commit(files, "Start");
  return world;
}

export type World = ReturnType<typeof createWorld>;

export async function until(condition: () => unknown, what = "the condition") {
  for (let waited = 0; waited < 60_000; waited += 25) {
    if (await condition()) return;
    await Bun.sleep(25);
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
