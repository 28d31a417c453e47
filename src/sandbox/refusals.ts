import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Dirs } from "../base/dirs.ts";
import { isWithin } from "../base/files.ts";
import { excerpt, printable } from "../base/text.ts";
import { inCheckout } from "./ground.ts";
import { existingPath, isFolder, isNoLink, realPath } from "./paths.ts";
import type { FilePolicy } from "./policy.ts";
import { modeOf } from "./rules.ts";
import type { Confinement, Refusal } from "./types.ts";

/** Gathers what one call was refused. It only reports: the operating system has already said no. */
export interface RefusalLog {
  host(target: string): void;
  port(port: number): void;
  /** A system call that was about to write to this absolute path. */
  attempt(syscall: string, path: string): void;
  /** An absolute path that a failing program named. */
  mention(path: string): void;
  list(): Refusal[];
}

/** Of each kind, so that a flood of one does not push out a stray write. */
const MAX_REFUSALS = 20;
const MAX_TARGET_LENGTH = 1000;
/** Writes that programs try in passing, and do well without. */
const NOISE = /^\/(?:dev|proc|sys)(?:\/|$)|\/__pycache__(?:\/|$)|\/\.(?:pyenv|rbenv|rustup|nvm|asdf|volta)\//;
/** Before it refreshes a token, Claude Code tries a lock beside its folder too. */
const LOAN_LOCK = /\/logins\/\w+\/[\w-]+\/home\.lock$/;
/** For root, Yarn 1 takes this folder as its home, and tries it at each start. */
const YARN_OF_ROOT = /^\/usr\/local\/share\/\.(?:yarn|cache\/yarn|config\/yarn)/;
const MAX_READS = 5;
const MAX_REAL_FOLDERS = 10_000;
/** More often a part of a URL than a folder that is missed. */
const COMMON_WORDS = /^\/(?:(?:dev|proc)(?:\/|$)|(?:home|root|media|mnt|run|srv|var|boot|Users|Volumes|private)$)/;
const LOGINS =
  /\/(?:\.(?:ssh|gnupg|aws|kube|docker|netrc|git|git-credentials|claude|claude\.json|codex|config\/(?:gh|gcloud))|Keychains|shadow)(?:\/|$)/;
const FOLLOWS_LAST_LINK = /^(?:open|creat|truncate|f?chmod)/;
const MAY_PLACE_LINK = /^(?:symlink|rename)/;

export function createRefusalLog(confinement: Confinement, files: FilePolicy, dirs: Dirs): RefusalLog {
  const { rules, links, standIns } = files;
  const checkouts = confinement.checkouts.map(realPath);
  const home = realPath(dirs.home);
  const larchOwn = [confinement.tree, dirs.state, dirs.config].map(realPath);
  const seen = {
    stray: new Map<string, Refusal>(),
    write: new Map<string, Refusal>(),
    network: new Map<string, Refusal>(),
    read: new Map<string, Refusal>(),
  };
  const add = (found: Map<string, Refusal>, refusal: Refusal): void => {
    const target = printable(refusal.target).slice(0, MAX_TARGET_LENGTH);
    if (found.size < MAX_REFUSALS) found.set(target, { ...refusal, target });
  };
  const remedy = (key: string, value: string): string =>
    `${confinement.setting} ${key} = [${JSON.stringify(excerpt(value, MAX_TARGET_LENGTH))}]`;

  /** A build writes thousands of files to a few folders, and each look at the disk takes time from it. */
  const realFolders = new Map<string, string>();
  const attempt = (syscall: string, path: string): void => {
    if (syscall.includes("utime") || /^\/(?:dev|proc)\//.test(path)) return;
    if (MAY_PLACE_LINK.test(syscall) || realFolders.size >= MAX_REAL_FOLDERS) realFolders.clear();
    const entry = join(realFolders.getOrInsertComputed(dirname(path), realPath), basename(path));
    const target = FOLLOWS_LAST_LINK.test(syscall) && !isNoLink(entry) ? realPath(entry) : entry;
    if (modeOf(rules, target) === "write" || [NOISE, LOAN_LOCK, YARN_OF_ROOT].some((usual) => usual.test(target)))
      return;
    // `mkdir -p` tries each ancestor, and `rm -f` what is not there.
    if (syscall.startsWith("mkdir") ? isFolder(target) : syscall.startsWith("unlink") && !existingPath(target)) return;
    const strayed = inCheckout(target, checkouts, dirs);
    const folder = grantable(target);
    // No setting opens a checkout or larch's own files, and none should open a whole home.
    const closed = strayed || isWithin(home, folder) || larchOwn.some((own) => isWithin(target, own));
    const refusal = { kind: "write" as const, target, strayed };
    add(strayed ? seen.stray : seen.write, closed ? refusal : { ...refusal, remedy: remedy("write", folder) });
  };
  const isHidden = (path: string): boolean => {
    const [folder, own] = [...standIns].find(([folder]) => isWithin(path, folder)) ?? [];
    // A folder on the way to something shown is there, if nearly empty.
    if ([...rules].some(([other, mode]) => mode !== "hide" && isWithin(other, path))) return false;
    if (modeOf(rules, path) === "hide") return true;
    const isMounted = [...rules.keys()].some((other) => other !== folder && isWithin(path, other) && other !== "/");
    return folder !== undefined && own !== undefined && !isMounted && !existsSync(join(own, relative(folder, path)));
  };
  const mention = (path: string): void => {
    const link = links.find((link) => link.target.startsWith("/") && isWithin(path, link.path));
    const target = existingPath(link ? join(link.target, relative(link.path, path)) : path);
    if (!target || COMMON_WORDS.test(target) || isWithin(home, target) || checkouts.includes(target)) return;
    if (seen.write.has(target) || seen.stray.has(target) || seen.read.size >= MAX_READS) return;
    if (larchOwn.some((own) => isWithin(target, own)) || !isHidden(target)) return;
    const refusal = { kind: "read" as const, target, strayed: false };
    // An agent may have chosen what a check prints.
    add(seen.read, LOGINS.test(target) ? refusal : { ...refusal, remedy: remedy("read", target) });
  };
  return {
    attempt,
    mention,
    host: (target) => add(seen.network, { kind: "network", target, strayed: false, remedy: remedy("hosts", target) }),
    port(port) {
      const target = `localhost:${port}`;
      // A vendor's table has no `ports`: there, a host on the loopback does the same.
      const opens = confinement.setting === "[sandbox]" ? `[sandbox] ports = [${port}]` : remedy("hosts", target);
      add(seen.network, { kind: "network", target, strayed: false, remedy: opens });
    },
    list: () => Object.values(seen).flatMap((found) => [...found.values()]),
  };
}

/** A grant must name something that exists. */
function grantable(path: string): string {
  return existingPath(path) ? path : grantable(dirname(path));
}
