import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Env } from "../base/dirs.ts";
import { LarchError } from "../base/errors.ts";
import { tooLarge } from "../base/files.ts";
import { excerpt } from "../base/text.ts";
import { type ProcessResult, runProcess } from "../sandbox/process.ts";
import type { GitOptions, Repository } from "./types.ts";

export type Git = Pick<Repository, "git" | "tryGit">;

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const TIMEOUT_MS = 30 * 60_000;

/** No setting of the user's may run a program behind larch's back or change the output that it reads. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.quotePath=false",
  "core.useReplaceRefs=false",
  "core.splitIndex=false",
  "color.ui=never",
  "log.showSignature=false",
  "i18n.commitEncoding=UTF-8",
  "i18n.logOutputEncoding=UTF-8",
  "submodule.recurse=false",
];

/** What git exports to a hook or an alias, and what changes the meaning of arguments. larch goes by its folder. */
const MISLEADING =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|CONFIG|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|SHALLOW_FILE|GRAFT_FILE|ATTR_SOURCE|EXTERNAL_DIFF|DIFF_OPTS|\w+_PATHSPECS)$/;

/** These end by themselves at once. Cut short, `apply` would leave half of a change in the user's checkout. */
const BRIEF = new Set(["rev-parse", "config", "symbolic-ref", "for-each-ref", "update-ref", "mktree", "apply"]);

export function createGit(cwd: string, env: Env): Git {
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !MISLEADING.test(name)));
  const tryGit = async (args: string[], options: GitOptions = {}): Promise<ProcessResult> => {
    const { maxBytes = MAX_OUTPUT_BYTES } = options;
    const result = await runProcess({
      timeoutMs: TIMEOUT_MS,
      ...options,
      argv: ["git", ...SETTINGS.flatMap((setting) => ["-c", setting]), ...args],
      cwd,
      env: { ...inherited, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", ...options.env },
      keepBytes: maxBytes,
      tethered: !BRIEF.has(subcommand(args) ?? ""),
      gently: true,
    });
    if (result.truncated) throw tooLarge(`The output of git ${subcommand(args)}`, maxBytes);
    return result;
  };
  return withThrowing(tryGit);
}

/** The same git, with these options before each command and these variables. */
export function deriveGit(parent: Git, before: string[], env: Env): Git {
  return withThrowing((args, options) =>
    parent.tryGit([...before, ...args], { ...options, env: { ...env, ...options?.env } }),
  );
}

/** `git`, for output that must stay bytes: a file name need not be UTF-8. */
export async function gitBytes({ tryGit }: Git, args: string[], options?: GitOptions): Promise<Buffer> {
  return succeeded(args, await tryGit(args, options)).bytes;
}

export function succeeded(args: string[], result: ProcessResult): ProcessResult {
  if (result.status === 0) return result;
  const cause = result.ended === "timeout" ? "it took too long" : excerpt(result.stderr, 400);
  throw new LarchError(
    "GIT_FAILED",
    `git ${subcommand(args)} failed: ${cause.replace(/\.?$/, ".")}`,
    "Mend that, then try again.",
  );
}

/** The records of output that `-z` ended with NUL. */
export function records(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

export async function temporaryFolder(): Promise<AsyncDisposable & { path: string }> {
  const path = await mkdtemp(join(tmpdir(), "larch-git-"));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}

function withThrowing(tryGit: Git["tryGit"]): Git {
  return { tryGit, git: async (args, options) => succeeded(args, await tryGit(args, options)).stdout };
}

function subcommand(args: string[]): string | undefined {
  return args.find((arg, at) => !arg.startsWith("-") && !/^-[cC]$/.test(args[at - 1] ?? ""));
}
