// The plugins in plugins/ are written against the release, and are never edited to suit a change.
// plugin-declarations.json.gz is what its `larch plugins types` wrote, without valibot and citty.
// LARCH_TEST_BINARY=PATH runs these tests on another binary, such as the release itself.
import { expect, test } from "bun:test";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serveGitHub } from "../support/github.ts";
import { BINARY, createWorld, PROJECT, writeFiles } from "../support/world.ts";

const read = (name) => readFileSync(join(import.meta.dir, name));
const binary = process.env.LARCH_TEST_BINARY ?? BINARY;

function install() {
  const world = createWorld();
  const plugins = join(world.larchHome, "plugins");
  cpSync(join(import.meta.dir, "plugins"), plugins, { recursive: true });
  const larch = async (...args) => {
    const child = Bun.spawn([binary, ...args, "--json"], { cwd: world.repo, env: world.env, stderr: "ignore" });
    world.onDispose(() => child.kill("SIGKILL"));
    return await child.stdout.json();
  };
  return Object.assign(world, { plugins, larch });
}

async function withTypes() {
  const world = install();
  await world.larch("plugins", "types");
  const released = JSON.parse(Buffer.from(Bun.gunzipSync(read("plugin-declarations.json.gz"))).toString());
  writeFiles(join(world.plugins, ".released"), released);
  const compilerOptions = {
    ...{ strict: true, noEmit: true, skipLibCheck: true, allowImportingTsExtensions: true, noErrorTruncation: true },
    ...{ target: "esnext", module: "preserve", moduleResolution: "bundler" },
    paths: {
      "larch/plugin": ["./.types/plugin/index.d.ts"],
      "larch/released": ["./.released/plugin/index.d.ts"],
      valibot: ["./.types/valibot.d.ts"],
      citty: ["./.types/citty.d.ts"],
    },
  };
  writeFiles(world.plugins, { "tsconfig.json": JSON.stringify({ compilerOptions }) });
  return Object.assign(world, {
    typeCheck: () => Bun.spawnSync([join(PROJECT, "node_modules/.bin/tsc"), "-p", world.plugins]).stdout.toString(),
    /** Replaces text in whichever declarations hold it. */
    edit(pattern, replacement) {
      const files = [...new Bun.Glob("*/**/*.d.ts").scanSync({ cwd: join(world.plugins, ".types"), absolute: true })];
      const holding = files.filter((file) => pattern.test(readFileSync(file, "utf8")));
      expect(holding, String(pattern)).not.toEqual([]);
      for (const file of holding) writeFileSync(file, readFileSync(file, "utf8").replace(pattern, replacement));
    },
  });
}

test("released plugins type-check against today's declarations, and would after additions", async () => {
  using world = await withTypes();
  expect(world.typeCheck()).toBe("");

  world.edit(/interface (Run extends Host|Forge|Repository) \{/, "$& added(): void;");
  world.edit(/interface (Vendor|Finding|Issue|ChangeRequest) \{/, "$& added?: string;");
  world.edit(
    /type (StallClass|RunEvent) =/,
    (all, name) => `${all} ${name === "RunEvent" ? '{ type: "added" }' : '"added"'} |`,
  );
  world.edit(/function plural\(count: number, noun: string/, "$&, added?: string");
  expect(world.typeCheck()).toBe("");
});

test("a released member that is deleted, narrowed or newly needed is named", async () => {
  using world = await withTypes();
  const breaks = [
    [/^ +verify\(name.*/m, "", "Run.verify is gone"],
    [/^ +rollUp\(/m, "renamed(", "Memory.rollUp is gone"],
    [
      /\bremoveLabel\(number: number, label: string/,
      'removeLabel(number: number, label: "bug"',
      "Issues.removeLabel(1) is narrower",
    ],
    [/\bgitDir: string;/, "gitDir?: string;", "Repository.gitDir may now be undefined"],
    [/\bstreams\?: boolean/, "streams: boolean", "defineVendor(0).streams is now needed"],
    [/interface VoteRequest \{/, "$& added: string;", "Run.vote(1).added is now needed"],
    [/"squash" \| "merge" \| "rebase";/, '"squash" | "merge";', "MergeMethod is narrower"],
    [/function slugify\(text: string, length: number/, "$&, added: string", "slugify(2) is now needed"],
    [/\bcycleThrough(,| \})/, "cycleThrough as renamed$1", "cycleThrough is"],
    [/\bauthor: string;/, "author: string | null;", "Issue.author may now be null"],
  ];
  for (const [pattern, replacement] of breaks) world.edit(pattern, replacement);
  const errors = world.typeCheck();
  expect(
    breaks.map(([, , named]) => named).filter((named) => !errors.includes(named)),
    errors,
  ).toEqual([]);
});

test("released plugins run", async () => {
  using world = install();
  serveGitHub(world);
  world.env.WRAPPED_KEY = "fake";
  world.configure('[roles]\ndefault = ["parrot"]');

  const { values } = await world.larch("surface");
  expect(values).toEqual(expect.arrayContaining(read("plugin-exports.txt").toString().trim().split("\n")));

  expect(await world.larch("pipeline", "Raise", "it", "--panel", "quick")).toMatchObject({
    gate: { name: "keep" },
    vendor: "wrapped",
  });
  expect(await world.larch("resume", "--answer", "yes")).toMatchObject({ gate: { name: "why" } });
  expect(await world.larch("resume", "--answer", "say", "--note", "Good")).toMatchObject({
    stall: { class: "gate", code: "RESTING" },
  });
  expect(await world.larch("resume")).toMatchObject({
    outcome: "piped",
    answers: [expect.stringContaining("Raise it"), expect.stringContaining("RAISE IT")],
    summary: "Raised the value.",
    commit: world.git("rev-parse", "pipeline"),
    passed: [true, false],
    shown: "export const a = 2;\n",
    empty: "empty",
    verdicts: ["accepted", "accepted", "accepted"],
    filed: "created",
    note: "Good",
    sandbox: true,
  });

  expect(await world.larch("inventory", "src/app.js")).toMatchObject({
    branch: "main",
    text: "export const a = 1;\n",
    changed: ["src/app.js"],
    roles: { default: ["parrot"] },
    runs: ["pipeline done"],
    plugins: ["inventory", "parrot", "pipeline", "surface", "wrapped"].map((name) => `${name} loaded`),
    vendors: ["parrot"],
    unknown: true,
    invoked: "runs",
    echoed: "src/app.js\n",
    intents: ["Keep it small"],
    pending: [],
    base: "main",
    titles: ["Raise it"],
    comments: ["Counted."],
  });
});
