import type { Env } from "../base/dirs.ts";
import { LarchError, stalled } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { Repository } from "../git/types.ts";
import { redact } from "../safety/redact.ts";
import type { ProcessResult } from "../sandbox/process.ts";
import type { CodeHost } from "./adapter-parts.ts";
import { parseRemoteUrl, sameSlug } from "./references.ts";
import type { Remote, RepositoryInfo } from "./types.ts";

const TIMEOUT_MS = 30 * 60_000;
const TRIES = 3;

interface RemoteOptions {
  repository?: Repository;
  env: Env;
  slug: string;
  login: CodeHost["git"];
  pause(): Promise<void>;
  /** Whether `origin` stands for this repository. */
  isHome: boolean;
  info(): Promise<RepositoryInfo>;
  beforeWrite?(): Promise<void>;
}

export function createRemote(options: RemoteOptions): Remote {
  const { repository, env, slug, login, pause, isHome, info, beforeWrite } = options;
  let address: Promise<string> | undefined;

  function checkout(): Repository {
    if (repository) return repository;
    throw new LarchError("NOT_A_REPOSITORY", "This needs a clone of the repository.", "Run it inside one.");
  }

  /** A remote of the user's where one fits, so that its settings hold; else a URL of the same kind as origin's. */
  async function findAddress(): Promise<string> {
    const { stdout } = await checkout().tryGit(["config", "--get-regexp", String.raw`^remote\..*\.url$`]);
    const remotes = new Map(
      [...stdout.matchAll(/^remote\.(.+?)\.url (.*)$/gm)].map(([, name = "", url = ""]) => [name, parseRemoteUrl(url)]),
    );
    if (isHome && remotes.has("origin")) return "origin";
    for (const [name, url] of remotes) if (sameSlug(url?.slug, slug)) return name;
    if (remotes.has("upstream") && !remotes.get("upstream")) return "upstream";
    return (await info())[remotes.get("origin")?.ssh ? "sshUrl" : "cloneUrl"];
  }

  async function git(command: string[], operands: string[]): Promise<ProcessResult> {
    const [place, settings] = await remote.access();
    return checkout().tryGit([...command, "--", place, ...operands], { ...settings, timeoutMs: TIMEOUT_MS });
  }

  async function persist(command: string[], operands: string[]): Promise<string> {
    for (let tries = 1; ; tries++) {
      const result = await git(command, operands);
      if (result.status === 0) return result.stdout;
      if (tries === TRIES) throw failure(`git ${command[0]}`, result);
      await pause();
    }
  }

  const remote: Remote = {
    async access() {
      await beforeWrite?.();
      address ??= findAddress();
      return [await address, { env: credentials(login, env) }];
    },
    async tip(ref) {
      const lines = (await persist(["ls-remote"], [ref])).split("\n");
      return lines.find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0];
    },
    async fetch(ref) {
      const commit = await remote.tip(ref);
      if (!commit || (await checkout().resolve(commit))) return commit;
      const quietly = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
      await persist(["fetch", ...quietly], [commit]);
      return commit;
    },
    async push(ref, commit, expected) {
      const lease = `--force-with-lease=${ref}:${expected ?? ""}`;
      for (let tries = 1; ; tries++) {
        const result = await git(
          ["push", "--no-follow-tags", "--recurse-submodules=no", lease],
          [`${commit ?? ""}:${ref}`],
        );
        if (result.status === 0) return true;
        const now = (await remote.tip(ref)) ?? null;
        if (now === commit || now !== expected) return now === commit;
        if (tries === TRIES || result.stderr.includes("[remote rejected]")) throw failure("git push", result);
        await pause();
      }
    },
  };
  return remote;
}

/** Settings in the environment, for this server's address alone. The empty value drops a header set elsewhere. */
function credentials({ url, authorization }: CodeHost["git"], env: Env): Env {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const key = `http.${url}/.extraHeader`;
  return {
    GIT_CONFIG_COUNT: String(first + 2),
    [`GIT_CONFIG_KEY_${first}`]: key,
    [`GIT_CONFIG_VALUE_${first}`]: "",
    [`GIT_CONFIG_KEY_${first + 1}`]: key,
    [`GIT_CONFIG_VALUE_${first + 1}`]: `Authorization: ${authorization}`,
  };
}

function failure(command: string, { stderr }: ProcessResult): LarchError {
  const hint = /`workflows?`/.test(stderr)
    ? "The change touches a workflow, so the token needs the workflow scope."
    : "Check the network, and that the token or your ssh key has access to the repository.";
  const cause = `${command} failed: ${excerpt(redact(stderr), 400)}`;
  return stalled({ class: "forge", code: "REMOTE_FAILED", cause, hint });
}
