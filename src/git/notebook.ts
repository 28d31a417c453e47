import * as v from "valibot";
import { parseJson } from "../base/parse.ts";
import { deriveGit, temporaryFolder } from "./command.ts";
import type { ChangedFile, Repository } from "./types.ts";

const Notebook = v.object({
  cells: v.array(v.object({ cell_type: v.string(), source: v.union([v.string(), v.array(v.string())]) })),
});

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** The cells' source, each under a line that gives its type. Undefined for what is not a notebook of format 4. */
export function sourceOfNotebook(json: string): string | undefined {
  const cells = parseJson(Notebook, json.replace(/^\uFEFF/, ""))?.cells;
  return cells?.map(({ cell_type, source }) => `# %% [${cell_type}]\n${[source].flat().join("")}\n`).join("\n");
}

/** The file with the diff of its cells' source, which is empty where only outputs changed. A broken one stays as it is. */
export async function asSourceDiff(repository: Repository, file: ChangedFile): Promise<ChangedFile> {
  const blobs = /^index (\w+)\.\.(\w+)/m.exec(file.patch)?.slice(1) ?? [];
  const sourceOf = async (blob: string): Promise<string | undefined> =>
    /^0+$/.test(blob) ? "" : sourceOfNotebook(await repository.git(["cat-file", "blob", blob]));
  const [before, after] = await Promise.all(blobs.map(sourceOf));
  if (before === undefined || after === undefined) return file;

  await using folder = await temporaryFolder();
  await Promise.all([Bun.write(`${folder.path}/a`, before), Bun.write(`${folder.path}/b`, after)]);
  const { tryGit } = deriveGit(repository, ["-C", folder.path, "-c", "diff.suppressBlankEmpty=false"], {});
  const result = await tryGit([
    "diff",
    "--no-index",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--text",
    "-U3",
    "a",
    "b",
  ]);
  if (result.status === 0) return { ...file, added: 0, removed: 0, patch: "" };
  const start = result.stdout.indexOf("\n@@ ");
  if (start === -1) return file;
  const hunks = result.stdout.slice(start);
  const count = (sign: string): number => hunks.split(`\n${sign}`).length - 1;
  const header = `The source of the cells of this notebook (${file.status}), without their outputs:`;
  return { ...file, added: count("+"), removed: count("-"), patch: header + hunks };
}
