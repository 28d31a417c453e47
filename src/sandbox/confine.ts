import { mkdirSync, mkdtempSync, symlinkSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { isAbsolute, join, resolve } from "node:path";
import type { Dirs, Env } from "../base/dirs.ts";
import { LarchError, messageOf } from "../base/errors.ts";
import { isWithin } from "../base/files.ts";
import { lazy } from "../base/lazy.ts";
import { excerpt } from "../base/text.ts";
import { toolchainEnv } from "../toolchains/catalog.ts";
import { admit } from "./admit.ts";
import { type Backend, unavailable } from "./backend.ts";
import { refusedPaths, refusedPorts } from "./complaints.ts";
import { readSystemFacts, remedyFor } from "./diagnosis.ts";
import { confinedEnv, type Folders, mirrorsOf, registryHosts } from "./environment.ts";
import { makeStandInHome } from "./home.ts";
import { openMachine } from "./machine.ts";
import { resolveNetworkPolicy } from "./network.ts";
import { mergedFolder } from "./overlay.ts";
import { pathWords } from "./path-words.ts";
import { follow, isKernels, realPath } from "./paths.ts";
import { type OwnFolders, resolveFilePolicy } from "./policy.ts";
import { requireProgram, runProcess } from "./process.ts";
import { isProgram } from "./programs.ts";
import { createRefusalLog } from "./refusals.ts";
import type { Confinement, Confiner, Pins, SandboxOptions } from "./types.ts";

const TRIAL_TIMEOUT_MS = 60_000;
const JVM_OPTIONS = ["MAVEN_OPTS", "GRADLE_OPTS", "JAVA_TOOL_OPTIONS"];
const SHARED_TMP = "/tmp";
/** Of the end of each stream, searched for hidden paths. */
const MENTIONS_CHARACTERS = 64 * 1024;

/** Resolves once it has run a program. */
export async function openConfined(options: SandboxOptions): Promise<Confiner> {
  const confiner = await confineWith(await openBackend(options), options);
  try {
    await runTrial(confiner, options, "echo confined");
  } catch (error) {
    if (error instanceof LarchError) throw error;
    throw unavailable(excerpt(messageOf(error), 200).replace(/\.$/, ""), remedyFor(readSystemFacts()));
  }
  // The kernel and the state folder's file system must take part too.
  const tryOverlay = (): Promise<boolean> =>
    runTrial(confiner, options, "echo confined >> file && cat file", true).then(
      () => true,
      () => false,
    );
  return { ...confiner, canOverlay: lazy(async () => (await confiner.canOverlay()) && tryOverlay()) };
}

export async function confineWith(backend: Backend, options: SandboxOptions): Promise<Confiner> {
  const { dirs, env } = options;
  const machine = openMachine(backend, options);
  const mirrors = mirrorsOf(env, await readFile(join(dirs.home, ".npmrc"), "utf8").catch(() => ""));

  const spawn: Confiner["spawn"] = async (confinement, spec) => {
    const { grants, overlays = [] } = confinement;
    const cwd = realPath(spec.cwd ?? confinement.tree);
    if (overlays.length > 0 && !backend.mounts) throw new Error("This system has no overlays.");
    // A program that lies in an overlay is not there outside.
    if (overlays.length === 0) requireProgram(spec.argv, cwd, { ...env, ...spec.env });
    await using cleanup = new AsyncDisposableStack();
    const { folder, folders, own } = makeCallFolders(confinement, backend, dirs, cleanup);
    const files = await resolveFilePolicy(
      withPrograms(confinement, spec.untrustedArgv ? [] : spec.argv, dirs),
      machine,
      own,
    );
    const { home, seed } = pinnedFiles(confinement.pins, folders);
    makeStandInHome(folders, files.open, home);
    const tmp = files.standIns.has(SHARED_TMP) ? SHARED_TMP : folders.tmp;
    const given = {
      ...mirrors,
      ...confinement.pins?.env,
      // zsh keeps its here-documents there, whatever TMPDIR says.
      TMPPREFIX: join(tmp, "zsh"),
      ...confinedEnv(env, grants.env ?? [], { ...folders, tmp }),
      ...spec.env,
    };
    const network = resolveNetworkPolicy([...registryHosts(mirrors), ...(grants.hosts ?? [])], grants.ports ?? []);
    const refusals = createRefusalLog(confinement, files, dirs);
    const call = {
      argv: [...seed, ...spec.argv],
      cwd,
      env: given,
      files,
      network,
      refusals,
      folder,
      tmp: folders.tmp,
      cleanup,
    };
    const wrapped = await backend.wrap(call);
    const tools = toolchainEnv({ ...folders, tmp, proxy: wrapped.env.HTTPS_PROXY, direct: network.direct });
    const result = await runProcess({
      ...spec,
      argv: wrapped.argv,
      cwd: "/",
      env: joinEnvs([tools, given, wrapped.env]),
      tethered: true,
    });
    await wrapped.drained?.();
    const output = `${result.stdout}\n${result.stderr}`;
    if (!wrapped.watchesWrites()) for (const path of refusedPaths(output)) refusals.attempt("open", path);
    if (result.status !== 0 && result.ended === "exited") {
      const ends = [result.stdout, result.stderr].map((text) => text.slice(-MENTIONS_CHARACTERS)).join("\n");
      for (const word of pathWords(ends.replaceAll(folders.home, dirs.home), dirs.home))
        refusals.mention(resolve(cwd, word));
    }
    if (result.status !== 0) {
      for (const port of refusedPorts(output)) if (!network.forwards.has(port)) refusals.port(port);
    }
    return { ...result, refusals: refusals.list() };
  };
  return {
    spawn,
    canOverlay: async () => backend.mounts,
    admit: (paths, checkouts) => admit(paths, checkouts, machine),
  };
}

/** A program that the caller names by its whole path counts as named. The text of a shell command does not. */
function withPrograms(confinement: Confinement, argv: string[], { state }: Dirs): Confinement {
  const { shown = [], beside = [] } = confinement.named ?? {};
  // An agent may have written what lies in a run's folders, and a script's text names further programs.
  const own = [state, confinement.tree, confinement.scratch].map(realPath);
  const isRuns = (word: string): boolean =>
    [resolve(word), ...follow(word).links.map(({ path }) => path), realPath(word)].some((path) =>
      own.some((folder) => isWithin(path, folder)),
    );
  const programs = argv.filter((word) => isAbsolute(word) && !isKernels(word) && isProgram(word) && !isRuns(word));
  return { ...confinement, named: { shown: [...shown, ...programs], beside } };
}

/** An agent may have left a symlink in the cache, so its files are copied there inside the sandbox. */
function pinnedFiles(pins: Pins | undefined, folders: Folders): { home: Record<string, string>; seed: string[] } {
  const cached = Object.entries(pins?.cache ?? {}).map(([name, text]) => [join(".pins", name), text]);
  const copy = '/bin/cp -R "$1/." "$2" 2>/dev/null; shift 2; exec "$@"';
  return {
    home: { ...pins?.home, ...Object.fromEntries(cached) },
    seed: cached.length > 0 ? ["/bin/sh", "-c", copy, "larch", join(folders.home, ".pins"), folders.cache] : [],
  };
}

/** The later wins, but options for the JVM add up: a granted `MAVEN_OPTS` must not lose the proxy. */
function joinEnvs(envs: Env[]): Env {
  const options = JVM_OPTIONS.map((name) => [name, envs.flatMap((env) => env[name] || []).join(" ") || undefined]);
  return Object.assign({}, ...envs, Object.fromEntries(options));
}

function makeCallFolders(
  { scratch, cache, access, overlays = [] }: Confinement,
  { mounts, tmpPrefix }: Backend,
  dirs: Dirs,
  cleanup: AsyncDisposableStack,
): { folder: string; folders: Folders; own: OwnFolders } {
  const temporary = (prefix: string): string => {
    const path = mkdtempSync(prefix);
    cleanup.defer(() => rm(path, { recursive: true, force: true }).catch(() => {}));
    return path;
  };
  // Beside the scratch folder, not in it: larch writes here, so no agent may have left a symlink.
  const folder = temporary(`${realPath(scratch)}.sandbox-`);
  const own = join(folder, "own");
  const isCacheWritable = access === "write" || overlays.some(({ at, upper }) => upper && cache && at.includes(cache));
  const folders = {
    usersHome: dirs.home,
    home: join(own, "home"),
    tmp: tmpPrefix ? temporary(tmpPrefix) : join(own, "tmp"),
    cache: (isCacheWritable && cache) || join(own, "cache"),
  };
  const standIns = new Map(
    mounts
      ? [
          [SHARED_TMP, folders.tmp],
          ["/var/tmp", join(own, "var-tmp")],
        ]
      : [],
  );
  for (const path of [own, folders.tmp, folders.cache, ...standIns.values()]) mkdirSync(path, { recursive: true });
  // npm, pnpm, ESLint and tsc keep compiled code here. NODE_COMPILE_CACHE would turn that on for the tests too, and blur
  // their coverage. Node makes a folder of its own inside, and checks each entry against its source.
  symlinkSync(folders.cache, join(folders.tmp, "node-compile-cache"));
  return {
    folder,
    folders,
    own: { all: [own, folders.tmp], standIns, merged: (number) => mergedFolder(folder, number) },
  };
}

/** Throws unless the script prints `confined`. */
async function runTrial(
  { spawn }: Confiner,
  { dirs }: SandboxOptions,
  script: string,
  overlaid = false,
): Promise<void> {
  await mkdir(dirs.state, { recursive: true, mode: 0o700 });
  const folder = realPath(await mkdtemp(join(dirs.state, "sandbox-trial-")));
  try {
    const [scratch, lower] = [join(folder, "scratch"), join(folder, "lower")];
    await mkdir(scratch);
    if (overlaid) await Bun.write(join(lower, "file"), "");
    const overlays = overlaid ? [{ at: [scratch], lower: [lower], upper: scratch }] : [];
    const trial = await spawn(
      { tree: scratch, scratch, access: "read", checkouts: [], grants: {}, overlays, setting: "[sandbox]" },
      { argv: ["/bin/sh", "-c", script], timeoutMs: TRIAL_TIMEOUT_MS },
    );
    if (trial.status !== 0 || trial.stdout !== "confined\n") throw new Error(trial.stderr || "its trial did not run");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function openBackend({ env }: SandboxOptions): Promise<Backend> {
  if (process.platform === "linux") return (await import("./linux.ts")).openLinux(env);
  if (process.platform === "darwin") return (await import("./macos.ts")).openMacOS(env);
  throw unavailable(`it has no back end for ${process.platform}`, "Use Linux, macOS or WSL 2.");
}
