import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin, realPath } from "larch/internal";
import type { Host, Repository } from "larch/plugin";
import { type ClaudeEvent, writtenFile } from "./event.ts";

/** Why the tool may not write its file, in words for the model that must try again. */
export async function whyRefused(host: Host, event: ClaudeEvent): Promise<string | undefined> {
  const file = writtenFile(host, event);
  const repository = file && (await currentWorktree(host));
  if (!file || !repository) return undefined;
  const { root, commonDir } = repository;

  // One checkout may lie inside another, as those under .claude/worktrees do.
  const holders = (await repository.checkouts()).filter((checkout) => isWithin(file, checkout));
  const [holder] = holders.sort((one, other) => other.length - one.length);
  if (holder === undefined && isClaudesOwn(host, event, file)) return undefined;
  if (holder === undefined) return `${file} is outside the current worktree. Write under ${root} instead.`;
  if (holder === commonDir) return `${file} is one of git's own files. Write under ${root}, or use a git command.`;
  if (holder !== root) {
    const meant = join(root, relative(holder, file));
    return `${file} is in another checkout, outside the current worktree. Write to ${meant} instead.`;
  }

  const submodule = (await submodulesOf(repository)).find((path) => isWithin(file, join(root, path)));
  if (!submodule) return undefined;
  return (
    `${file} is inside the submodule ${submodule}, which no commit of ${root} can change. ` +
    `Make the change in that submodule's own repository: start a session in ${join(root, submodule)}.`
  );
}

/**
 * The event's folder follows each `cd`. That may lead into another worktree of the project, which is then the current
 * one, but a submodule or another repository does not become the project by it.
 */
async function currentWorktree(host: Host): Promise<Repository | undefined> {
  const repositoryAt = (cwd: string) => host.derive({ cwd }).findRepository();
  const started = host.env.CLAUDE_PROJECT_DIR;
  const project = started ? await repositoryAt(started) : undefined;
  let here = project?.root === host.cwd ? project : await host.findRepository();
  while (here && here.commonDir !== project?.commonDir) {
    const parent = (await here.git(["rev-parse", "--show-superproject-working-tree"])).replace(/\n$/, "");
    if (!parent) return project ?? here;
    here = await repositoryAt(parent);
  }
  return here ?? project;
}

/** Claude Code keeps plans, its memory and a scratchpad outside the project, and writes them with the same tools. */
function isClaudesOwn({ env, dirs }: Host, { scratchpad_dir }: ClaudeEvent, file: string): boolean {
  const config = realPath(env.CLAUDE_CONFIG_DIR ?? join(dirs.home, ".claude"));
  if (/^(?:plans|agent-memory|projects\/[^/]+\/memory)\//.test(relative(config, file))) return true;
  return scratchpad_dir !== undefined && isWithin(file, realPath(scratchpad_dir));
}

async function submodulesOf({ root, tryGit }: Repository): Promise<string[]> {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const { stdout } = await tryGit(["config", "-z", "--file=.gitmodules", "--get-regexp", "^submodule\\..*\\.path$"]);
  return stdout.split("\0").flatMap((entry) => entry.split("\n")[1] || []);
}
