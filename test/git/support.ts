import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { commitWork } from "../../src/git/commit.ts";
import { findRepository } from "../../src/git/repository.ts";
import { openWorkspace } from "../../src/git/workspace.ts";
import { runProcess } from "../../src/sandbox/process.ts";
import { type World, writeFiles } from "../support/world.ts";

export const FAKE_TOKEN = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;

export const open = (world: World, cwd = world.repo) => findRepository(cwd, world.env);

export function shell(world: World, script: string, cwd = world.repo) {
  const result = Bun.spawnSync(["sh", "-ec", script], { cwd, env: world.env });
  if (!result.success) throw new Error(`${script}: ${result.stderr}`);
  return result.stdout.toString().trimEnd();
}

/** A filled workspace. Its hooks run unconfined: the tests through the binary cover the sandbox. */
export async function openTree(world: World, cwd = world.repo) {
  const repository = await open(world, cwd);
  const head = await repository.head();
  const dir = join(world.dir, "workspace");
  const workspace = await openWorkspace(repository, dir);
  await workspace.restore({ head, checkpoint: head });
  const spawn = async (spec) => ({
    ...(await runProcess({ ...spec, cwd: workspace.path, env: { ...world.env, ...spec.env } })),
    refusals: [],
  });
  return {
    repository,
    workspace,
    head,
    dir,
    write: (files) => writeFiles(workspace.path, files),
    read: (path: string) => readFileSync(join(workspace.path, path), "utf8"),
    has: (path: string) => existsSync(join(workspace.path, path)),
    shell: (script: string) => shell(world, script, workspace.path),
    changes: async () =>
      (await repository.diff(head, await workspace.capture(head))).map(({ status, path }) => `${status} ${path}`),
    async commit(request = {}) {
      const state = { head, checkpoint: await workspace.capture(head) };
      const scratch = join(world.dir, "scratch");
      const defaults = { state, message: "Add a thing", protected: [], private: false, scratch, spawn };
      return commitWork(repository, workspace, { ...defaults, ...request });
    },
  };
}
