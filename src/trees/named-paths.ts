import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import * as v from "valibot";
import { isWithin, writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/parse.ts";
import { printable } from "../base/text.ts";
import { records } from "../git/command.ts";
import { readIfThere } from "../git/git-dir.ts";
import { HookRepo, hookReposIn } from "../git/pre-commit-store.ts";
import { hooksPath } from "../git/settings.ts";
import type { Repository } from "../git/types.ts";
import { pathWords } from "../sandbox/path-words.ts";
import { attempt, isFolder, linkTarget, listFolder } from "../sandbox/paths.ts";
import { isManifest } from "../sandbox/programs.ts";
import type { NamedPaths } from "../sandbox/types.ts";
import type { Session } from "../session/session.ts";

const Stored = v.object({
  version: v.literal(1),
  shown: v.array(v.string()),
  beside: v.array(v.string()),
  hookRepos: v.optional(v.array(HookRepo), []),
});

export interface Named extends NamedPaths {
  /** Those of pre-commit's config. */
  hookRepos: HookRepo[];
}

/** Beside the manifests, the files in which a project names its path dependencies and its commands. */
const NAMING_FILE =
  /(?:^|\/)(?:go\.work|[\w.-]*requirements[\w.-]*\.txt|Pipfile|Gemfile|settings\.gradle(?:\.kts)?|pnpm-workspace\.yaml|tox\.ini|setup\.cfg|(?:GNUm|[Mm])akefile|[Jj]ustfile|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml|\.husky\/[\w-]+)$/;
const MAX_FILES = 2000;
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_SHOWN = 50;

/**
 * What the user's checkout names outside itself. It is read once for a run on each machine, so that a branch of an
 * agent's which the user checks out before a resume adds nothing.
 */
export async function namedPathsOf(session: Session, runDir: string): Promise<Named | undefined> {
  const { host } = session;
  const file = join(runDir, "named-paths.json");
  const stored = parseJson(Stored, readIfThere(file));
  if (stored) return stored;
  const [repository, config, sandbox] = await Promise.all([host.findRepository(), host.config(), host.sandbox()]);
  if (!repository || !sandbox.enabled) return undefined;
  const checkouts = await repository.checkouts();
  const { setup = "", checks = [], dry_run } = config.repository;
  const commands = [setup, ...checks, ...Object.values(dry_run).flat()].join("\n");
  const named = {
    ...(await findNamedPaths(repository, commands, host.dirs.home, (paths) => sandbox.admit(paths, checkouts))),
    hookRepos: hookReposIn(readSmall(join(repository.root, ".pre-commit-config.yaml"))),
  };
  await writeAtomically(file, JSON.stringify({ version: 1, ...named }));
  if (named.shown.length > 0 && config.sandbox.reads !== "all") {
    const list = printable(named.shown.join(", "));
    session.info(`The sandbox also shows what this repository names, without ignored files: ${list}`);
  }
  return named;
}

async function findNamedPaths(
  repository: Repository,
  commands: string,
  home: string,
  admit: (paths: string[]) => Promise<string[]>,
): Promise<NamedPaths> {
  const { root } = repository;
  const [shown, beside] = [new Set<string>(), new Set<string>()];
  const namesIn = (file: string, from = dirname(file)): Name[] =>
    pathWords(readSmall(file), home).map((word) => ({ word, from }));
  const entries = records(await repository.git(["ls-files", "-z", "--stage"]));
  const paths = entries.map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const links = paths.filter((_, at) => entries[at]?.startsWith("120000")).map((path) => join(root, path));
  const manifests = paths.filter((path) => isManifest(path) || NAMING_FILE.test(path)).slice(0, MAX_FILES);
  const hooks = listFolder(await hooksPath(repository)).filter((path) => !path.endsWith(".sample"));
  const callers = [commands, ...["package.json", "Makefile"].map((name) => readSmall(join(root, name)))];
  const called = new Set(callers.flatMap((text) => text.split(/[^\w./-]+/)).map((word) => word.replace(/^\.\//, "")));
  const scripts = paths.filter((path) => called.has(path) && /^[^.]*$|\.(?:sh|bash)$/.test(basename(path)));

  let names: Name[] = [
    ...pathWords(commands, home).map((word) => ({ word, from: root })),
    ...manifests.flatMap((path) => namesIn(join(root, path), path.startsWith(".husky/") ? root : undefined)),
    ...[...hooks, ...scripts.map((path) => join(root, path))].flatMap((file) => namesIn(file, root)),
    ...links.slice(0, MAX_FILES).map((link) => ({ word: linkTarget(link) ?? ".", from: dirname(link) })),
  ];
  while (names.length > 0 && shown.size < MAX_SHOWN) {
    const outside = names.filter(({ word, from }) => isAbsolute(word) || !isWithin(resolve(from, word), root));
    for (const { word, from } of outside) {
      const way = isAbsolute(word)
        ? undefined
        : /^(?:\.\.\/)+(?!\.\.$)[^/]+/.exec(relative(root, resolve(from, word)))?.[0];
      if (way && beside.size < MAX_SHOWN && existsSync(resolve(root, way))) beside.add(way);
    }
    const candidates = new Set(outside.map(({ word, from }) => resolve(from, word)));
    const fresh = [...candidates].filter((path) => ![...shown].some((known) => isWithin(path, known)));
    const admitted = (await admit(fresh)).slice(0, MAX_SHOWN - shown.size);
    for (const path of admitted) shown.add(path);
    const packages = admitted.filter(isFolder);
    names = [
      ...packages.flatMap((folder) => listFolder(folder).filter(isManifest)).flatMap((file) => namesIn(file)),
      ...packages.flatMap(workspaceOf),
    ];
  }
  return { shown: [...shown], beside: [...beside] };
}

interface Name {
  word: string;
  /** The folder from which a relative word leads. */
  from: string;
}

/** A crate that inherits its settings cannot be built without its workspace's manifest. */
function workspaceOf(crate: string): Name[] {
  if (!/\bworkspace\s*=\s*true/.test(readSmall(join(crate, "Cargo.toml")))) return [];
  for (let at = dirname(crate); at !== "/"; at = dirname(at)) {
    if (/^\[workspace\b/m.test(readSmall(join(at, "Cargo.toml")))) return [{ word: at, from: at }];
  }
  return [];
}

function readSmall(file: string): string {
  const found = attempt(() => statSync(file));
  return (found?.isFile() && found.size <= MAX_FILE_BYTES && attempt(() => readFileSync(file, "utf8"))) || "";
}
