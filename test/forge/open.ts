import forgejo from "../../plugins/forges/gitea/forgejo.ts";
import gitea from "../../plugins/forges/gitea/index.ts";
import github from "../../plugins/forges/github/index.ts";
import { loadConfig } from "../../src/config/load.ts";
import { openForge } from "../../src/forge/forge.ts";
import { createGit } from "../../src/git/command.ts";

/** The forge of a world that has been given one. `adapters` are plugins beside the built-in ones. */
export async function forgeOf(world, { env = {}, settings = {}, adapters = [], ...options } = {}) {
  const git = createGit(world.repo, world.env);
  const resolve = async (ref) =>
    (await git.tryGit(["rev-parse", "--verify", "-q", `${ref}^{commit}`])).stdout.trim() || undefined;
  const config = await loadConfig({ dirs: { config: world.larchHome, home: world.home }, folder: world.repo });
  const all = [...adapters, github, gitea, forgejo];
  return openForge({
    repository: { ...git, resolve },
    env: { ...world.env, ...env },
    config: { ...config, github: { ...config.github, ...settings } },
    registry: {
      forge: async (type) => all.find(({ name }) => name === type.replace("builtin:", "")),
      forgeNames: async () => all.map(({ name }) => name),
    },
    signal: new AbortController().signal,
    ...options,
  });
}
