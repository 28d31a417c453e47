import { accessSync, constants, existsSync } from "node:fs";
import { chmod, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { tryLock, writeAtomically } from "larch/internal";
import { defineCommand, type Host, LarchError, type Result, refusal, runProcess, usageError } from "larch/plugin";
import { download, publishedSum, resolveSource } from "./release.ts";
import { keepVersion, listVersions, sumOf } from "./versions.ts";

const TRIAL_MS = 60_000;

interface Install {
  binary: string;
  sum: string;
  /** Beside the binary, so that a switch is one rename. install.sh uses the same folder. */
  store: string;
}

export default defineCommand({
  name: "upgrade",
  description: "Replace this program with the newest release, or go back to the version before",
  args: {
    from: { type: "string", valueHint: "URL|DIR", description: "The release; by default, where this one came from" },
    rollback: { type: "boolean", description: "Go back to the version before the last upgrade" },
  },
  async run(host, args) {
    if (args.rollback && args.from !== undefined) {
      throw usageError("--rollback and --from do not go together.", "Give one of them.");
    }
    const binary = process.execPath;
    requireReplaceable(binary);
    const store = join(dirname(binary), ".larch-install");
    using held = tryLock(join(store, "lock"));
    if (!held) throw refusal("UPGRADE_RUNNING", "Another upgrade is under way.", "Wait for it to end.");
    const install = { binary, store, sum: await sumOf(binary) };
    return args.rollback ? await rollBack(host, install) : await upgrade(host, install, args.from);
  },
});

async function upgrade(host: Host, install: Install, from: string | undefined): Promise<Result> {
  const memory = join(install.store, "source.v1");
  const source = resolveSource(from ?? (await knownSource(memory)), host.cwd);
  const sum = await publishedSum(source, host.signal);
  const fields = { version: host.version, previous: null, source };
  if (sum === install.sum) {
    await writeAtomically(memory, `${source}\n`);
    return { outcome: "current", message: `larch ${host.version} is the release at ${source}.`, ...fields };
  }

  const candidate = join(install.store, "candidate");
  try {
    host.info(`Getting larch from ${source}`);
    await download(source, candidate, host.signal);
    const version = await examine(host, candidate, sum, "Nothing was changed. Try again, or name another release.");
    if (from === undefined && Bun.semver.order(version, host.version) < 0) {
      const message = `larch ${host.version} is newer than ${version} at ${source}.`;
      return { outcome: "current", message, hint: "To install it all the same, name it with --from.", ...fields };
    }
    await keepVersion(install.store, install.binary, host.version, install.sum);
    await switchTo(candidate, install);
    await writeAtomically(memory, `${source}\n`);
    const message = `Replaced larch ${host.version} with ${version}.`;
    const hint = "`larch upgrade --rollback` goes back.";
    return { outcome: "upgraded", message, hint, version, previous: host.version, source };
  } finally {
    await rm(candidate, { force: true });
  }
}

async function rollBack(host: Host, install: Install): Promise<Result> {
  const kept = (await listVersions(install.store)).find(({ sum }) => sum !== install.sum);
  if (!kept) throw refusal("NO_EARLIER_VERSION", "No earlier version is kept.", "Name an older release with --from.");
  const version = await examine(host, kept.path, kept.sum, `Delete ${kept.path} to go back further.`);
  await switchTo(kept.path, install);
  const message = `Went back from larch ${host.version} to ${version}.`;
  return { outcome: "rolled_back", message, version, previous: host.version };
}

/** Checks the sum, and only then starts the program. Gives its version. */
async function examine(host: Host, program: string, sum: string, hint: string): Promise<string> {
  if ((await sumOf(program)) !== sum) {
    throw refusal("BAD_CHECKSUM", "The binary does not match its checksum.", hint);
  }
  await chmod(program, 0o755);
  const spec = { cwd: dirname(program), env: host.env, timeoutMs: TRIAL_MS, signal: host.signal };
  const trial = await runProcess({ ...spec, argv: [program, "--version"] }).catch(() => undefined);
  host.signal.throwIfAborted();
  const version = trial?.status === 0 && trial.stdout.match(/\d+\.\d+\.\d+[\w.+-]*/)?.[0];
  if (!version) throw refusal("DOES_NOT_START", "The binary does not start on this machine.", hint);
  return version;
}

async function switchTo(program: string, install: Install): Promise<void> {
  await using file = await open(program);
  await file.sync();
  await rename(program, install.binary);
}

async function knownSource(memory: string): Promise<string> {
  const remembered = existsSync(memory) ? (await Bun.file(memory).text()).trim() : "";
  const source = remembered || process.env.LARCH_BUILD_RELEASE_URL;
  if (source) return source;
  throw new LarchError("NO_SOURCE", "This larch does not know where it came from.", "Name a release: --from URL|DIR.");
}

function requireReplaceable(binary: string): void {
  const folder = dirname(binary);
  if (process.env.LARCH_BUILD_LAUNCHER) {
    const hint = "Run the same `npm install` again, with the newer package file or git URL.";
    throw refusal("MANAGED_INSTALL", "This larch was installed by npm.", hint);
  }
  if (existsSync(join(folder, "..", "scripts", "bootstrap.mjs")) || !Bun.main.startsWith("/$bunfs/")) {
    throw refusal("MANAGED_INSTALL", "This larch was built in a checkout.", "Run `git pull`, then `npm run build`.");
  }
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    throw refusal("FILE_UNWRITABLE", `Cannot write to ${folder}.`, "Run the upgrade as the user who installed larch.");
  }
}
