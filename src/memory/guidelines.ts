import { posix } from "node:path";
import { normaliseText } from "../base/files.ts";
import { readMarkdown } from "../base/markdown.ts";
import type { Repository } from "../git/types.ts";
import { lookUp } from "./context.ts";

const AT_THE_ROOT = ["ARCHITECTURAL_GUIDELINES.md", "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const IN_A_FOLDER = ["AGENTS.md", "CLAUDE.md"];
const MAX_CHARACTERS = 24_000;
const MAX_TOTAL_CHARACTERS = 3 * MAX_CHARACTERS;
const MAX_FILES = 100;
/** As far as Claude Code follows them. */
const MAX_IMPORT_DEPTH = 5;

/**
 * The repository's notes for agents, from a commit that no agent has touched: those at the root, those above each of
 * `files`, and what they import. Empty where it has none.
 */
export async function readGuidelines(repository: Repository, commit: string, files: string[] = []): Promise<string> {
  const above = [...new Set(files.flatMap(foldersAbove))].sort();
  const seen = new Set<string>();
  const texts = new Set<string>();
  const sections: string[] = [];
  const leftOut: string[] = [];
  let room = MAX_TOTAL_CHARACTERS;

  const add = async (paths: string[], importer?: string, depth = 0): Promise<void> => {
    const names = [...new Set(paths)];
    const objects = await lookUp(
      repository,
      names.map((path) => `${commit}:${path}`),
    );
    for (const path of names.filter((_, at) => objects[at])) {
      if (seen.has(path)) continue;
      seen.add(path);
      if (room <= 0 || seen.size > MAX_FILES) {
        leftOut.push(path);
        continue;
      }
      const text = normaliseText((await repository.readFile(commit, path)) ?? "").trim();
      // The same words in another folder are the rules of other files.
      const key = `${posix.dirname(path)}\0${text}`;
      if (text === "" || (importer && text.includes("\0")) || texts.has(key)) continue;
      texts.add(key);
      const shown = text.slice(0, Math.min(room, MAX_CHARACTERS)).toWellFormed();
      room -= shown.length;
      const rest = shown.length < text.length ? `\n\n(Cut short. Read the rest in ${path}.)` : "";
      sections.push(`# ${path}${importer ? `, which ${importer} imports` : ""}\n\n${shown}${rest}`);
      if (depth < MAX_IMPORT_DEPTH) await add(importsIn(path, text), path, depth + 1);
    }
  };
  await add([...AT_THE_ROOT, ...above.flatMap((folder) => IN_A_FOLDER.map((name) => `${folder}/${name}`))]);
  if (leftOut.length > 0) sections.push(`(There was no room for: ${leftOut.slice(0, MAX_FILES).join(", ")}.)`);
  return sections.join("\n\n");
}

/** The paths in the repository that a file's `@path` words name, outside code. They are relative to that file. */
export function importsIn(file: string, text: string): string[] {
  const prose = readMarkdown(text).lines.flatMap((line) => (line.fenced ? [] : line.text.replace(/`[^`]*`/g, "``")));
  const words = [...prose.join("").matchAll(/(?<!\S)@(?![/~])((?:\\ |[^\s#])+)/g)].map(([, word = ""]) => word);
  return words
    .map((word) => word.replaceAll("\\ ", " ").replace(/(?<![.,;:!?)])[.,;:!?)]+$/, ""))
    .map((word) => posix.join(posix.dirname(file), word))
    .filter((path) => !/^\.\.?(\/|$)/.test(path));
}

function foldersAbove(path: string): string[] {
  const parts = path.split("/").slice(0, -1);
  return parts.map((_, at) => parts.slice(0, at + 1).join("/"));
}
