import pLimit from "p-limit";
import type { Env } from "../base/dirs.ts";
import { records } from "../git/command.ts";
import type { Repository } from "../git/types.ts";
import type { InnerHost } from "../session/inner-host.ts";
import { affectedChecks, allChecks } from "../toolchains/affected.ts";
import { setupOf } from "../toolchains/detect.ts";
import { findProjects, joinPath } from "../toolchains/layout.ts";
import type { Commands } from "../toolchains/project.ts";

/** What `larch.toml` says and, for the rest, what a commit's files show. */
export interface RepositoryCommands extends Commands {
  /** The checks that a change to these files needs. Configured checks all run. */
  checksFor(changed: string[]): string[];
  /** The checks whose output this one may need. Detected checks need none. */
  checksBefore(command: string): string[];
  checkEnv: Env;
  /** Set where checks fill a cache: the folders that build tools bring up to date with any source. */
  builds?: string[];
  /** The programs whose version decides what is installed. */
  programs: string[];
}

const PARALLEL_READS = 8;

export async function findCommands(host: InnerHost, commit: string): Promise<RepositoryCommands> {
  const [repository, { repository: own }] = await Promise.all([host.repository(), host.config()]);
  const files = await listBlobs(repository, commit);
  const inTurn = pLimit(PARALLEL_READS);
  const read = async (path: string): Promise<string | undefined> => {
    const { mode = "", id = "" } = files.get(path) ?? {};
    return mode.startsWith("100") ? inTurn(() => repository.git(["cat-file", "blob", id])) : undefined;
  };
  const paths = [...files.keys()];
  const projects = await findProjects(paths, read);
  const isInstalled = (program: string): boolean => Bun.which(program, { PATH: host.env.PATH }) !== null;
  const detected = setupOf(projects, isInstalled);
  const setup = (own.setup ?? detected)?.trim() || undefined;
  const building = projects.filter(({ builds }) => builds !== undefined);
  const builds = building.flatMap(({ path, builds = [] }) => builds.map((name) => joinPath(path, name)));
  return {
    setup,
    checks: own.checks ?? allChecks(projects),
    checksFor: (changed) => own.checks ?? affectedChecks(projects, changed),
    checksBefore: (command) => own.checks?.slice(0, Math.max(0, own.checks.indexOf(command))) ?? [],
    checkEnv: setup === detected ? Object.assign({}, ...projects.map(({ checkEnv }) => checkEnv)) : {},
    builds:
      building.length > 0
        ? builds.filter((folder) => !paths.some((path) => `${path}/`.startsWith(`${folder}/`)))
        : undefined,
    programs: [...new Set(projects.flatMap(({ toolchain }) => toolchain?.programs ?? []))],
  };
}

async function listBlobs({ git }: Repository, commit: string): Promise<Map<string, { mode?: string; id?: string }>> {
  const entries = records(await git(["ls-tree", "-r", "-z", commit])).map((entry) => {
    const [mode, , id] = entry.slice(0, entry.indexOf("\t")).split(" ");
    return [entry.slice(entry.indexOf("\t") + 1), { mode, id }] as const;
  });
  return new Map(entries);
}
