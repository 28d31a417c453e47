import { hasCode } from "../base/errors.ts";
import { findSecrets, redact } from "../safety/redact.ts";
import { parseCheckpointMessage, type Trespasses } from "./checkpoint.ts";
import { attributesAt, type Delta, GITLINK, MAX_TEXT_BYTES, pathsOf, readDeltas } from "./diff.ts";
import { readBlobs, readCommit } from "./objects.ts";
import { isOn } from "./settings.ts";
import { strayMessages } from "./strays.ts";
import type { CommitProblem, Repository, TreeState } from "./types.ts";

const MAX_PROBLEMS = 50;
const MAX_SCANNED_BINARY_BYTES = 8 * 1024 * 1024;
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n/;
const MAX_LFS_POINTER_BYTES = 1024;
const TOO_MUCH = `The change has more than ${MAX_TEXT_BYTES / 2 ** 20} MiB of text, which no review can read. Take out what was downloaded or generated, or add it to .gitignore.`;

/** Why a state's work, or the part of it done after `since`, may not be committed. */
export async function checkCommitRules(
  repository: Repository,
  state: TreeState,
  globs: string[],
  { since = state.head, allowed = [] }: { since?: string; allowed?: string[] } = {},
): Promise<CommitProblem[]> {
  const matchers = allowed.map(globMatcher);
  const [checkpoint, strays] = await Promise.all([
    readCommit(repository, state.checkpoint),
    strayMessages(repository, since, state.checkpoint, (path) => matchers.some((covers) => covers(path))),
  ]);
  // Strays are often too much to read, and the other rules get their turn once they are gone.
  const deltas = strays.length > 0 ? [] : await readReviewable(repository, since, state.checkpoint);
  const offHead = checkpoint.id !== state.head && checkpoint.parents.join() !== state.head;
  if (!deltas) return [{ gate: "stray", message: TOO_MUCH }];
  const problems = [
    ...strays.map((message) => ({ gate: "stray" as const, message })),
    ...trespassProblems(parseCheckpointMessage(checkpoint.message), offHead),
    ...protectedProblems(deltas.flatMap(pathsOf), globs),
    ...deltas.flatMap(gitlinkProblems),
    ...deltas.flatMap((delta) => secretProblems(delta.path, addedText(delta.patch))),
    ...(await binarySecretProblems(repository, deltas)),
    ...(await filterProblems(repository, state.head, deltas)),
  ];
  return problems.slice(0, MAX_PROBLEMS).map(({ gate, message }) => ({ gate, message: redact(message) }));
}

/**
 * Whether a glob covers a path or a folder above it. A glob without a slash matches at any depth, as in .gitignore.
 * Letter case does not count, because on macOS it names the same file.
 */
export function globMatcher(glob: string): (path: string) => boolean {
  const trimmed = foldName(glob.trim()).replace(/\/+$/, "");
  const pattern = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
  // A real name such as `app/[id]` must match itself too.
  const forms = [pattern, pattern.replace(/[[\]{}!]/g, "\\$&")].flatMap((form) => [form, `${form}/**`]);
  const matchers = forms.map((form) => new Bun.Glob(form.replace(/^!/, "\\!")));
  return (path) => matchers.some((matcher) => matcher.match(foldName(path)) || matcher.match(`${foldName(path)}/`));
}

/** Undefined where no review could take what the work adds. Once committed, it would end the run for good. */
async function readReviewable(repository: Repository, from: string, to: string): Promise<Delta[] | undefined> {
  try {
    const deltas = await readDeltas(repository, from, to);
    const bytes = deltas.reduce((sum, { added, patch }) => sum + (added > 0 ? Buffer.byteLength(patch) : 0), 0);
    // It knows which of them are lockfiles or generated, and so do not count.
    if (bytes > MAX_TEXT_BYTES) await repository.diff(from, to);
    return deltas;
  } catch (error) {
    if (hasCode(error, "TOO_LARGE")) return undefined;
    throw error;
  }
}

function foldName(name: string): string {
  return name.normalize("NFC").toLowerCase();
}

function trespassProblems(trespasses: Trespasses | undefined, offHead: boolean): CommitProblem[] {
  const { movedHead = false, editedSubmodules = [], nestedRepositories = [] } = trespasses ?? {};
  const history =
    "HEAD was moved, and larch has put it back. Only edit files: do not commit, reset or switch branches.";
  const submodule = [
    ...editedSubmodules.map(
      (path) => `The submodule ${quote(path)} was changed, and larch has undone that. Work outside it.`,
    ),
    ...nestedRepositories.map(
      (path) =>
        `${quote(path)} was a git repository; larch has removed its .git. Delete its files unless they belong here.`,
    ),
  ];
  return [
    ...(movedHead || offHead ? [{ gate: "history" as const, message: history }] : []),
    ...submodule.map((message) => ({ gate: "submodule" as const, message })),
  ];
}

function protectedProblems(paths: string[], globs: string[]): CommitProblem[] {
  const rules = globs.map((glob) => ({ glob, covers: globMatcher(glob) }));
  return paths.flatMap((path) => {
    const rule = rules.find(({ covers }) => covers(path));
    if (!rule) return [];
    return { gate: "protected", message: `${quote(path)} is protected by ${quote(rule.glob)}. Put it back as it was.` };
  });
}

function gitlinkProblems({ path, mode, oldMode }: Delta): CommitProblem[] {
  if (mode !== GITLINK && oldMode !== GITLINK) return [];
  return [{ gate: "submodule", message: `The change adds, moves or removes the submodule ${quote(path)}. Undo that.` }];
}

function addedText(patch: string): string {
  const hunks = patch.slice(patch.indexOf("\n@@") + 1 || patch.length).split("\n");
  return hunks.flatMap((line) => (line.startsWith("+") ? line.slice(1) : [])).join("\n");
}

function secretProblems(path: string, text: string): CommitProblem[] {
  const kinds = findSecrets(text);
  if (kinds.length === 0) return [];
  const message = `${quote(path)} gains what looks like a secret (${kinds.join(", ")}). Take it out.`;
  return [{ gate: "secret", message }];
}

/** One NUL makes a file binary, and leaves it out of the patch. */
async function binarySecretProblems(repository: Repository, deltas: Delta[]): Promise<CommitProblem[]> {
  const written = Map.groupBy(
    deltas.filter((delta) => delta.binary && isWritten(delta)),
    ({ object }) => object,
  );
  const problems: CommitProblem[] = [];
  for await (const [object, text] of readBlobs(repository, [...written.keys()], MAX_SCANNED_BINARY_BYTES)) {
    if (findSecrets(text).length === 0) continue;
    for (const { path, oldObject } of written.get(object) ?? []) {
      const old = await Array.fromAsync(readBlobs(repository, [oldObject], MAX_SCANNED_BINARY_BYTES));
      const before = new Set(old.flatMap(([, text]) => text.split(/[\0\n]+/)));
      const added = text.split(/[\0\n]+/).filter((line) => !before.has(line));
      problems.push(...secretProblems(path, added.join("\n")));
    }
  }
  return problems;
}

/** larch runs no filter, so it would commit in the clear what git-crypt encrypts, and in full what LFS stores. */
async function filterProblems(repository: Repository, head: string, deltas: Delta[]): Promise<CommitProblem[]> {
  const settings = await repository.settings();
  if (![...settings.keys()].some((key) => key.startsWith("filter."))) return [];
  const written = deltas.filter(isWritten);
  const attributes = await attributesAt(repository, head, written.flatMap(pathsOf), ["filter"]);
  const filterOf = (path: string): string => attributes.get(path)?.filter ?? "";
  const filtered = written.filter(({ path }) => isOn(settings.get(`filter.${filterOf(path)}.required`)));
  const objects = filtered.map(({ object }) => object);
  const small = new Map(await Array.fromAsync(readBlobs(repository, objects, MAX_LFS_POINTER_BYTES)));
  return filtered.flatMap(({ path, object }) => {
    if (filterOf(path) === "lfs" && LFS_POINTER.test(small.get(object) ?? "")) return [];
    const cause = `${quote(path)} is stored through the git filter ${quote(filterOf(path))}, which larch does not run.`;
    return { gate: "protected", message: `${cause} Leave it as it was.` };
  });
}

function isWritten({ mode, object, oldObject }: Delta): boolean {
  return mode.startsWith("100") && object !== oldObject;
}

function quote(name: string): string {
  return JSON.stringify(name);
}
