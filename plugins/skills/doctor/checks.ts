import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Host, LarchError, messageOf, type Probe, runProcess } from "larch/plugin";

export interface Check {
  name: string;
  /** A `note` limits what larch can do; a `problem` stops it. */
  status: "ok" | "note" | "problem";
  detail: string;
  hint?: string;
}

const OLDEST_GIT = "2.38.0";

export function failed(name: string, error: unknown, status: Check["status"] = "problem"): Check {
  return { name, status, detail: messageOf(error), hint: error instanceof LarchError ? error.hint : undefined };
}

export async function checkGit({ env }: Host): Promise<Check> {
  const result = await runProcess({ argv: ["git", "--version"], cwd: "/", env }).catch(() => undefined);
  const version = /\d+\.\d+\.\d+/.exec(result?.stdout ?? "")?.[0];
  if (version && Bun.semver.order(version, OLDEST_GIT) >= 0) return { name: "git", status: "ok", detail: version };
  const detail = version ? `${version} is too old.` : "It is not on the PATH.";
  return { name: "git", status: "problem", detail, hint: `Install git ${OLDEST_GIT} or newer.` };
}

export async function checkRepository(host: Host): Promise<Check> {
  try {
    const repository = await host.repository();
    await repository.head();
    return { name: "repository", status: "ok", detail: repository.root };
  } catch (error) {
    return failed("repository", error, "note");
  }
}

export async function checkConfig(host: Host): Promise<Check> {
  try {
    const { folder } = await host.config();
    const files = [join(host.dirs.config, "config.toml"), join(folder, "larch.toml")].filter(existsSync);
    return { name: "config", status: "ok", detail: files.join(", ") || "No files, so the defaults hold." };
  } catch (error) {
    return failed("config", error);
  }
}

export async function checkNames(host: Host): Promise<Check[]> {
  // `checkConfig` reports a config that cannot be read.
  const shadowed = await host.registry.shadowed().catch(() => []);
  return shadowed.map(({ kind, name, by, builtIn }) => ({
    name: "names",
    status: "note",
    detail: `${name} is your ${by === "table" ? `[vendors.${name}]` : by}, and hides the built-in ${kind} of that name.`,
    hint: `Rename yours, or reach the built-in as ${builtIn}.`,
  }));
}

export async function checkVendors(host: Host): Promise<Check[]> {
  try {
    const probes = await host.probeVendors({ thorough: true }).catch(() => probeUnconfigured(host));
    const checks = Object.entries(probes).map(([name, probe]) => describe(name, probe));
    if (checks.some((check) => check.status === "ok")) return checks;
    const hint = "Install one and log in: one is enough. `larch demo` needs none.";
    return [...checks, { name: "vendors", status: "problem", detail: "No vendor is ready.", hint }];
  } catch (error) {
    return [failed("vendors", error)];
  }
}

function describe(name: string, probe: Probe): Check {
  const version = probe.version ? `${probe.version}; ` : "";
  if (probe.status === "ready") return { name, status: "ok", detail: `${version}paid by ${probe.payer}` };
  return { name, status: "note", detail: `${version}${probe.problem}`, hint: probe.hint };
}

/** A broken config file must not keep the user from learning about the built-in vendors. */
async function probeUnconfigured(host: Host): Promise<Record<string, Probe>> {
  await using empty = await emptyFolder();
  const unconfigured = host.derive({ cwd: empty.path, env: { ...host.env, LARCH_HOME: empty.path } });
  return await unconfigured.probeVendors({ thorough: true });
}

export async function emptyFolder(): Promise<AsyncDisposable & { path: string }> {
  const path = await mkdtemp(join(tmpdir(), "larch-doctor-"));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}
