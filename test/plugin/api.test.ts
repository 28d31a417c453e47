import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as plugin from "larch/plugin";
import * as deprecated from "../../src/plugin/deprecated.ts";
import { createWorld, PROJECT, writeFiles } from "../support/world.ts";

const read = (path) => readFileSync(join(PROJECT, path), "utf8");
const core = Object.keys(plugin).filter((name) => !(name in deprecated));
const importsOf = (text) =>
  [...text.matchAll(/import \{([^}]*)\} from "larch\/plugin"/g)].flatMap(([, names]) => names.match(/\w+/g));

test("the manual names each value of the core, and only what was released is deprecated", () => {
  expect(core.filter((name) => !new RegExp(`\`${name}[\`(]`).test(read("docs/plugins.md")))).toEqual([]);
  const released = read("test/released/plugin-exports.txt").split("\n");
  expect(Object.keys(deprecated).filter((name) => !released.includes(name))).toEqual([]);
  expect(read("src/plugin/deprecated.ts").match(/^ +(?!\/\*\* @deprecated)\S.*|^export .*\w.* from .*/gm)).toBeNull();
});

test("the scaffolds, the manual and the built-ins take nothing deprecated from larch/plugin", () => {
  const files = ["docs/plugins.md", ...new Bun.Glob("plugins/**/*.{ts,txt}").scanSync(PROJECT)];
  const uses = files.flatMap((file) => importsOf(read(file)).map((name) => ({ file, name })));
  expect(uses.length).toBeGreaterThan(100);
  expect(uses.filter(({ name }) => name in deprecated)).toEqual([]);
});

const SETTINGS = `import { defineCommand, pluginSettings } from "larch/plugin";
import * as v from "valibot";
export default defineCommand({ name: "notes", description: "", async run(host) {
  const settings = pluginSettings(await host.config(), "notes", { folder: v.string(), depth: v.optional(v.number(), 2) });
  return { outcome: "shown", settings };
} });`;

test("a plugin has a table of its own in the user's config, and cannot import larch/internal", async () => {
  using world = createWorld();
  writeFiles(world.larchHome, {
    "plugins/notes/index.ts": SETTINGS,
    "plugins/nosy/index.ts": 'import "larch/internal";',
  });
  const withConfig = (toml) => {
    writeFiles(world.larchHome, { "config.toml": toml });
    return world.json(["notes"]);
  };
  expect((await withConfig('[plugins.Notes]\nfolder = "a"\n[plugins.absent]\nx = 1')).settings).toEqual({
    folder: "a",
    depth: 2,
  });
  for (const [toml, fault] of [
    ["", "plugins.notes.folder is missing"],
    ["[plugins.notes]\nfolder = 1", "plugins.notes.folder: Invalid type"],
    ['[plugins.notes]\nfoldr = "a"', "unknown key plugins.notes.foldr. Did you mean folder?"],
    ["[plugins]\nnotes = true", "plugins.notes must be a table"],
    ['plugins = ["notes"]', "plugins must be a table"],
  ]) {
    const { error_code, message, hint } = await withConfig(toml);
    expect(`${error_code}: ${message} ${hint}`).toMatch(new RegExp(`^CONFIG_\\w+: .*${RegExp.escape(fault)}`));
  }
  world.write({ "larch.toml": '[plugins.notes]\nfolder = "a"' });
  expect((await withConfig("")).hint).toBe("Only your own config.toml may set it.");
  expect(await world.json(["nosy"])).toMatchObject({
    error_code: "PLUGIN_BROKEN",
    message: expect.stringContaining("larch"),
  });
});

const TYPED = `import { gained, type Run, type Tree } from "larch/plugin";
import * as v from "valibot";
export async function typed(run: Run, tree: Tree) {
  const { findings } = await run.skill("review", { tree, fix: true });
  const line: number | undefined = findings[0]?.line;
  const url: string = (await run.skill("ship", { tree })).pull_request;
  const own: { mine: 1 } = await run.skill("review", { tree });
  const loose: number = (await run.skill<any>("review", { tree })).findings;
  // @ts-expect-error
  const wrong: number = (await run.skill("ask", { question: "Why?" })).answer;
  // @ts-expect-error: an input that does not fit leaves the result untyped.
  (await run.skill("review", { panel: "huge" })).findings.length;
  const tags: string[] = v.parse(v.object({ tags: gained(v.array(v.string()), []) }), {}).tags;
  // @ts-expect-error
  gained(v.string(), 1);
}`;

test("the declarations that the binary writes type run.skill, and mark what is deprecated", async () => {
  using world = createWorld();
  await world.larch(["plugins", "new", "typed"]);
  const plugins = join(world.larchHome, "plugins");
  writeFiles(plugins, { "typed/typed.ts": TYPED, "typed/settings.ts": SETTINGS });
  const { stdout } = Bun.spawnSync([join(PROJECT, "node_modules/.bin/tsc"), "-p", join(plugins, "typed")]);
  expect(stdout.toString()).toBe("");
  expect(readFileSync(join(plugins, ".types/plugin/deprecated.d.ts"), "utf8")).toMatch(/@deprecated \*\/\s+slugify/);
});
