import { expect, test } from "bun:test";
import fc from "fast-check";
import { findStrays } from "../../src/git/strays.ts";

/** `path*N` has N MB. */
const files = (list) =>
  list.split(" ").map((word) => ({ path: word.split("*")[0], bytes: Number(word.split("*")[1] ?? 0) * 1e6 }));
const named = (written, tracked) => findStrays(files(written), files(tracked)).map((text) => text.split('"')[1]);
const many = (folder) => Array.from({ length: 20 }, (_, at) => `${folder}/${at}.go`).join(" ");

test.each([
  ["node_modules/a/index.js node_modules/a/dist/b.js work.js", "README", ["node_modules/"]],
  ["node_modules/a.js", "test/fixture/node_modules/a.js", ["node_modules/"]],
  ["test/other/node_modules/a.js", "test/fixture/node_modules/a.js", []],
  ["env/pyvenv.cfg env/bin/python src/__pycache__/a.pyc", "src/a.py", ["env/", "src/__pycache__/"]],
  ["web/dist/app.js", "web/package.json", ["web/dist/"]],
  ["packages/b/package.json packages/b/dist/app.js", "packages/a/dist/app.js", []],
  ["src/target/arm.rs src/build/plan.ts build/Dockerfile bin/run", "Cargo.toml", []],
  ["build/main.o lib/util.o", "Makefile", ["build/", "lib/util.o"]],
  ["build/node_modules/a.js", "build/release.js", ["build/node_modules/"]],
  [many("vendor"), "go.mod", ["vendor/"]],
  [many("vendor"), "vendor/modules.txt", []],
  ["dump.bin*500 small.bin*9 log.txt*11", "log.txt icon.bin", ["dump.bin", "log.txt"]],
  ["new.onnx*40 blob*12", "old.onnx*30 blob*11", []],
])("of %s, beside %s, these are strays: %j", (written, tracked, strays) => {
  expect(named(written, tracked)).toEqual(strays);
});

test("a file that the repository tracks as it is, or a new one beside it, is never a stray", () => {
  const folder = fc.constantFrom("src", "dist", "build", "node_modules", "vendor", "__pycache__", "target");
  const path = fc.tuple(fc.array(folder, { maxLength: 4 }), fc.constantFrom("a.js", "b.pyc", "c.bin*50"));
  const property = fc.property(fc.array(path, { minLength: 1 }), (paths) => {
    const list = (prefix) => paths.map(([folders, name]) => [...folders, prefix + name].join("/")).join(" ");
    expect(named(`${list("")} ${list("new-")}`, list(""))).toEqual([]);
  });
  fc.assert(property, { seed: 19 });
});
