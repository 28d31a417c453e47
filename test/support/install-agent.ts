// Agents from npm that only a few tests need. They are large, so they are fetched on first use, and kept.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./world.ts";

const CACHE = join(PROJECT, "node_modules", ".cache", "agents");

/** Gives the folder of its programs. Where npm cannot get it, says so and gives undefined, so that its tests skip. */
export function installAgent(name: string, version: string): string | undefined {
  const folder = join(CACHE, `${name.replace("/", "-")}-${version}`);
  const programs = join(folder, "node_modules", ".bin");
  if (existsSync(programs)) return programs;
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${folder}.`);
  const npm = (...args: string[]) =>
    Bun.spawnSync(["npm", ...args, "--prefix", draft, "--loglevel=error"], { cwd: draft });
  // Only the package's own script runs: its optional dependencies would compile for minutes.
  const fetched = npm(
    "install",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--no-package-lock",
    `${name}@${version}`,
  );
  const { success, stderr } = fetched.success ? npm("rebuild", name) : fetched;
  try {
    if (success) renameSync(draft, folder);
  } catch {
    // Another test file was quicker.
  }
  rmSync(draft, { recursive: true, force: true });
  if (existsSync(programs)) return programs;
  console.error(`Skipping the tests of ${name} ${version}, which npm cannot install:\n${stderr}`);
  return undefined;
}
