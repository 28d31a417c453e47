import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { REFERENCE, renderReference } from "../scripts/reference.ts";
import { RepositoryFile, UserFile } from "../src/config/schema.ts";
import { scriptAgents } from "./support/agents.ts";
import { createWorld, PROJECT, writeFiles } from "./support/world.ts";

const pages = ["README.md", "SECURITY.md", ...new Bun.Glob("docs/*.md").scanSync(PROJECT)];
const read = (page) => readFileSync(join(PROJECT, page), "utf8");
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);

test("the command reference is what the commands say; `npm run reference` renews it", () => {
  expect(readFileSync(REFERENCE, "utf8")).toBe(renderReference());
});

test("each link leads to a page and a heading that exist, and the README links each page", () => {
  const anchors = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const dead = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(PROJECT, target)) && (!anchor || anchors(target).includes(anchor))
        ? []
        : [`${page} ${link}`];
    }),
  );
  expect(dead).toEqual([]);
  expect(pages.slice(1).filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("each command line in the manual names a command and flags that exist", () => {
  const sections = readFileSync(REFERENCE, "utf8").split("### larch ");
  const unknown = pages.flatMap((page) =>
    blocks(page, "sh").flatMap((code) =>
      [...code.replace(/"[^"\n]*"| #.*/g, "").matchAll(/^larch ([\w-]+)([^|>&\n]*)/gm)].flatMap(
        ([line, name, rest]) => {
          const section = name === "explain" ? "a plugin" : sections.find((text) => text.startsWith(`${name}\n`));
          const known = `${section} --json ${section?.includes("(run)") ? "--budget --wait --no-sandbox" : ""}`.match(
            /-[\w-]+/g,
          );
          return section && (rest.match(/(?<=[ [])-[\w-]+/g) ?? []).every((flag) => known.includes(flag))
            ? []
            : [`${page}: ${line}`];
        },
      ),
    ),
  );
  expect(unknown).toEqual([]);
});

test("the manual's config files load, and its skill runs", async () => {
  const [repository, user] = blocks("docs/configuration.md", "toml");
  using world = createWorld({ "larch.toml": repository });
  world.configure(user);
  expect(await world.json(["im"])).toMatchObject({ command: "implement", error_code: "USAGE_ERROR" });

  using other = createWorld();
  scriptAgents(other, ({ role }) => (role === "coder" ? { write: { "src/app.js": "/** One. */\n" } } : undefined));
  writeFiles(other.larchHome, { "plugins/document/index.ts": blocks("docs/plugins.md", "ts")[0] });
  expect(await other.json(["document", "src/app.js"])).toMatchObject({ outcome: "waiting" });
  expect(await other.json(["resume", "--answer", "yes"])).toMatchObject({ outcome: "committed", branch: "docs" });
});

test("the manual names each config key, role and LARCH_ variable, and each command's outcomes", () => {
  const keysOf = ({ wrapped, value, entries = {} }) =>
    wrapped || value
      ? keysOf(wrapped ?? value)
      : Object.entries(entries).flatMap(([key, inner]) => [key, ...keysOf(inner)]);
  const source = (glob) => [...new Bun.Glob(glob).scanSync(PROJECT)].map(read).join("\n");
  const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  const missing = (page, names) => {
    const named = new Set(found(read(page), /`([^`\n]+)`/g).flatMap((span) => span.match(/[\w-]+/g) ?? []));
    return names.filter((name) => !named.has(name));
  };

  const code = source("src/**/*.ts") + source("plugins/skills/**/*.ts");
  const names = [
    ...[UserFile, RepositoryFile].flatMap(keysOf),
    ...found(code, /\brole: "(?!reader)(\w+)"/g), // "reader" is the role in the template of a new plugin.
    ...found(code, /env\.(LARCH_(?!BUILD_)\w+)/g),
  ];
  expect(names).toEqual(expect.arrayContaining(["keep_days", "scribe", "LARCH_HOME"]));
  expect(missing("docs/configuration.md", names)).toEqual([]);
  expect(missing("docs/scripting.md", found(read("docs/commands.md"), /^### larch (.*)/gm))).toEqual([]);
});

test("each test that SECURITY.md names exists", () => {
  const named = [...read("SECURITY.md").matchAll(/`([\w/-]+\.test\.ts)`/g)].map(([, file]) => file);
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((file) => !existsSync(join(PROJECT, "test", file)))).toEqual([]);
});
