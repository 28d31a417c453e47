import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptAgents } from "../support/agents.ts";
import { BINARY, createWorld, until, writeFiles } from "../support/world.ts";

const IMPLEMENT = ["implement", "do it", "--panel", "quick"];
const filesOn = (world, branch) => world.git("ls-tree", "-r", "--name-only", branch).split("\n");
/** Without these two powers, root meets a file's mode as any user does. */
const AS_USER = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];

test("strays go back to the writer, which may delete or ignore them, and larch.toml can allow them", async () => {
  using world = createWorld({ "larch.toml": 'allow_files = ["dist"]' });
  const moves = [
    "mkdir -p node_modules/a dist; touch node_modules/a/i.js dist/app.js; head -c 11000000 /dev/zero > dump.bin",
    "echo node_modules > .gitignore; rm dump.bin; seq 3000000 | split -l 1000000",
    "rm xa?",
  ];
  const calls = scriptAgents(world, ({ role }) => (role === "coder" ? { shell: moves.shift() } : undefined));
  const stalled = await world.json(IMPLEMENT);
  expect(calls[1].prompt).toMatch(/"node_modules\/" \(1 new file\).*\n"dump.bin" has 11 MB/);
  expect(stalled).toMatchObject({ error_code: "COMMIT_REFUSED", message: expect.stringContaining("20 MiB of text") });
  expect(stalled.hint).toContain("allow_files");
  const { branch } = await world.json(["resume"]);
  expect(filesOn(world, branch)).toEqual([".gitignore", "dist/app.js", "larch.toml"]);
});

test("a review in parts says how many calls it makes, before the first", async () => {
  using world = createWorld();
  const calls = scriptAgents(world);
  world.write({ "big.js": Array.from({ length: 12_000 }, (_, at) => `export const value${at} = ${at};\n`).join("") });
  const { stderr } = await world.json(["review", "--panel", "quick"]);
  expect(calls.length).toBeGreaterThan(1);
  expect(stderr.split("Reviewing (")[0]).toContain(`Its review makes ${calls.length} calls`);
  expect(stderr).toMatch(/^Reviewing \(\w+, part 2\): scripted started$/m);
  expect(stderr).not.toContain("paid by");
});

test("locked folders and pipes, from an agent, a check or a hook, stop nothing and lose no work", async () => {
  const mess = (name) =>
    `mkdir -p ${name}/a/b ${name}/c ${name}/target; echo x > ${name}/a/b/f; echo x > ${name}/g; mkfifo ${name}/c/.gitignore ${name}/.gitattributes ${name}/target/.gitignore; chmod 0 ${name}/g ${name}/a/b; chmod 500 ${name}/a ${name}/c; mkdir -p "$TMPDIR/${name}/x"; chmod 0 "$TMPDIR/${name}"`;
  const deep = "(for i in $(seq 25); do d=$(printf %0200d 0); mkdir $d; cd -P $d; done; touch f)";
  const checks = [`test -f work/a/b/f || exit 0; ${mess("checked")}; ${deep}; chmod 500 . src`];
  using world = createWorld({ "src/app.js": "", "old.js": "", "larch.toml": `checks = ${JSON.stringify(checks)}` });
  writeFiles(world.repo, { ".git/hooks/pre-commit": `#!/bin/sh\n${mess("hooked")}\n` });
  const shell = `${mess("work")}; rm old.js; mkfifo old.js; chmod 0 .`;
  scriptAgents(world, ({ role }) => (role === "coder" ? { shell } : undefined));
  const larch = async (...args) => {
    const child = Bun.spawn([...AS_USER, BINARY, ...args, "--json"], {
      cwd: world.repo,
      env: world.env,
      stderr: "ignore",
    });
    world.onDispose(() => child.kill("SIGKILL"));
    return child.stdout.json();
  };

  const done = await larch(...IMPLEMENT);
  expect([done.message, done.outcome]).toEqual([expect.any(String), "committed"]);
  expect(filesOn(world, done.branch)).toEqual(["larch.toml", "src/app.js", "work/a/b/f", "work/g"]);
  expect((await larch("cleanup", done.run)).kept).toEqual([]);
});

test("a success names a branch that exists and holds the commit", async () => {
  using world = createWorld();
  let meddle = () => world.git("branch", "-D", "larch/do-it");
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: { "new.js": "1\n" } } : void meddle()));
  const { branch, commit } = await world.json(IMPLEMENT);
  expect(world.git("rev-parse", branch)).toBe(commit);
  meddle = () => world.git("branch", "-f", "larch/do-it-2", "main");
  expect((await world.json(IMPLEMENT)).error_code).toBe("BRANCH_MOVED");
});

test("a git that hangs is told to stop when larch is killed", async () => {
  using world = createWorld();
  const mark = join(world.dir, "mark");
  const hang = `trap 'echo stopped > ${mark}; exit' TERM; echo started > ${mark}; sleep 60 & wait`;
  writeFiles(world.dir, {
    "bin/git": `#!/bin/sh\ncase "$*" in *" blame "*) ${hang};; *) exec ${Bun.which("git")} "$@";; esac\n`,
  });
  const { child } = world.start(["why", "src/app.js:1"], { env: { PATH: `${world.dir}/bin:${world.env.PATH}` } });
  await until(() => existsSync(mark));
  child.kill("SIGKILL");
  await until(() => readFileSync(mark, "utf8") === "stopped\n", "git to stop");
  expect(await child.exited).not.toBe(0);
});
