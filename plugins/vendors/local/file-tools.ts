import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import {
  type AllowedPath,
  decodeText,
  type FileSighting,
  isWithin,
  listAllowed,
  listIgnored,
  locateFile,
  locateTarget,
  type PathPolicy,
  readAllowed,
  readAllowedText,
  sha256,
  writeAllowed,
} from "larch/internal";
import { type Env, excerpt, plural, refusal, runProcess } from "larch/plugin";
import type { Input, ToolUse } from "./tools.ts";

export interface FileJob {
  policy: PathPolicy;
  use: Exclude<ToolUse, { name: "shell" }>;
  /** How long the answer may be. */
  bytes: number;
}

interface Outcome {
  text: string;
  seen: FileSighting[];
}

const MAX_SEARCHED_BYTES = 4 * 1024 * 1024;
const MAX_LISTING_BYTES = 16 * 1024 * 1024;

/** This runs inside the sandbox. It throws the policy's errors. */
export async function runFileTool({ policy, use, bytes }: FileJob, env: Env): Promise<Outcome> {
  switch (use.name) {
    case "read":
      return read(locateFile(policy, use.input.path), use.input.line ?? 1, bytes);
    case "list":
      return { text: list(await filesUnder(policy, use.input.path, env), bytes), seen: [] };
    case "search":
      return search(await filesUnder(policy, use.input.path, env), use.input.pattern, bytes);
    case "write":
      writeAllowed(locateTarget(policy, use.input.path), use.input.content);
      return { text: "Written.", seen: [] };
    case "edit":
      edit(locateFile(policy, use.input.path), use.input);
      return { text: "Edited.", seen: [] };
  }
}

function read(file: AllowedPath, line: number, bytes: number): Outcome {
  const { content, text } = readAllowedText(file);
  const lines = text.replace(/\n$/, "").split("\n");
  const from = Math.min(Math.max(line, 1), lines.length);
  const whole = takeWithin(lines.slice(from - 1), bytes);
  const to = from - 1 + whole.length;
  const seen = [{ path: file.path, sha256: sha256(content), lines: lines.length, from, to }];
  const last = Math.max(from, to);
  const start = (): string => `${Buffer.from(lines[from - 1] ?? "").toString("utf8", 0, bytes)} [line cut short]`;
  const rest = last < lines.length ? `\n[Cut short. Read on with line=${last + 1}.]` : "";
  const heading = `${file.path}, lines ${from}-${last} of ${lines.length}:`;
  return { text: `${heading}\n${whole.length > 0 ? whole.join("\n") : start()}${rest}`, seen };
}

function list(files: AllowedPath[], bytes: number): string {
  const paths = files.map(({ path }) => path);
  if (takeWithin(paths, bytes).length === paths.length) return paths.join("\n") || "No files.";
  // The start of a long list would hide most folders, so they are shown by name.
  let depth = 0;
  const [first = [], last = []] = [paths[0], paths.at(-1)].map((path) => path?.split("/"));
  while (depth < first.length - 1 && first[depth] === last[depth]) depth++;
  const groups = Map.groupBy(paths, (path) => path.split("/", depth + 1).join("/"));
  const entries = [...groups].map(([name, held]) =>
    held[0] === name ? name : `${name}/ (${plural(held.length, "file")})`,
  );
  const shown = takeWithin(entries, bytes);
  return `${shown.join("\n")}\n[Cut short: there are ${paths.length} files. List one folder, or search.]`;
}

function search(files: AllowedPath[], pattern: string, bytes: number): Outcome {
  const expression = compile(pattern);
  const outcome: Outcome = { text: "", seen: [] };
  let room = bytes;
  let skipped = 0;
  for (const file of files) {
    const content = tryRead(file);
    if (!content) skipped++;
    const lines = (content && decodeText(content)?.split("\n")) ?? [];
    const hits = lines.flatMap((line, index) => {
      const at = line.search(expression);
      return at === -1
        ? []
        : [`${file.path}:${index + 1}: ${excerpt(line.slice(Math.max(0, at - 100), at + 300), 300)}\n`];
    });
    const shown = takeWithin(hits, room).join("");
    outcome.text += shown;
    room -= Buffer.byteLength(shown);
    if (content && shown)
      outcome.seen.push({ path: file.path, sha256: sha256(content), lines: lines.length, from: 1, to: 0 });
    if (shown !== hits.join(""))
      return { ...outcome, text: `${outcome.text}[Cut short. Narrow the pattern or the path.]` };
  }
  const note = skipped > 0 ? `[Not searched, as too large or unreadable: ${plural(skipped, "file")}.]` : "";
  return { ...outcome, text: (outcome.text || "No line matches.\n") + note };
}

function edit(file: AllowedPath, { old_text, new_text }: Input<"edit">): void {
  const content = readAllowed(file);
  const text = content.toString();
  if (!content.equals(Buffer.from(text))) {
    throw refusal("FILE_UNREADABLE", `${file.path} is not UTF-8 text.`, "Change it with the shell.");
  }
  // `read` shows LF whatever the file has.
  const spell = (passage: string): string => passage.replace(/\r?\n/g, "\r\n");
  const crlf = text.includes("\r\n") && text.includes(spell(old_text));
  const parts = old_text ? text.split(crlf ? spell(old_text) : old_text) : [text];
  if (parts.length !== 2) {
    const hint = "Copy the passage exactly, with enough lines around it to occur once.";
    throw refusal("NO_SINGLE_MATCH", `old_text occurs ${plural(parts.length - 1, "time")} in ${file.path}.`, hint);
  }
  writeAllowed(file, parts.join(crlf ? spell(new_text) : new_text));
}

/** In a worktree, what git ignores (dependencies, build output) is left out unless the path leads into it. */
async function filesUnder(policy: PathPolicy, written: string | undefined, env: Env): Promise<AllowedPath[]> {
  const path = written || ".";
  if (!policy.workspace) return listAllowed(policy, path);
  const git = async (args: string[]): Promise<string> => {
    const result = await runProcess({ argv: ["git", ...args], cwd: policy.base, env, keepBytes: MAX_LISTING_BYTES });
    return result.status === 0 && !result.truncated ? result.stdout : "";
  };
  const start = resolve(policy.base, path);
  const ignored = existsSync(join(policy.base, ".git")) ? await listIgnored(policy.base, git) : [];
  return listAllowed({ ...policy, closed: ignored.filter((entry) => !isWithin(start, entry)) }, path);
}

/** A model that searches for `call(` means the text. */
function compile(pattern: string): RegExp {
  const flags = pattern === pattern.toLowerCase() ? "i" : "";
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(RegExp.escape(pattern), flags);
  }
}

function tryRead(file: AllowedPath): Buffer | undefined {
  try {
    return readAllowed(file, MAX_SEARCHED_BYTES);
  } catch {
    return undefined;
  }
}

function takeWithin(lines: string[], bytes: number): string[] {
  let used = 0;
  const end = lines.findIndex((line) => {
    used += Buffer.byteLength(JSON.stringify(line));
    return used > bytes;
  });
  return end === -1 ? lines : lines.slice(0, end);
}
