import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename } from "node:path";
import { attempt, listFolder } from "./paths.ts";

/** `#!`, ELF, and Mach-O in its thin and fat forms. */
const EXECUTABLE = /^(?:2321|7f454c46|c[ef]faedfe|cafebabe)/;
const SCRIPT_NAME = /\.(?:[cm]?[jt]s|py|sh|bash|zsh|rb|pl|php|lua|mk|cmake)$/;
const ARCHIVE_NAME = /\.(?:jar|whl|gem|crate|nupkg|phar)$|-v?\d+\.\d[\w.+-]*\.(?:tgz|tar\.gz)$/;
const MANIFEST =
  /^(?:package\.json|deno\.jsonc?|Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|pom\.xml|build\.gradle(?:\.kts)?|CMakeLists\.txt|meson\.build|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift|.+\.(?:gemspec|[cf]sproj))$/;
const MAX_SCRIPT_BYTES = 64 * 1024;

/** By its first bytes or its ending. The right to execute says little: on some disks every file has it. */
export function isProgram(path: string): boolean {
  const start = startOf(path, 4)?.toString("hex");
  return start !== undefined && (EXECUTABLE.test(start) || SCRIPT_NAME.test(path) || ARCHIVE_NAME.test(path));
}

/** A script that needs its interpreter named. It may as well be a file of settings. */
export function isSource(path: string): boolean {
  return SCRIPT_NAME.test(path) && !EXECUTABLE.test(startOf(path, 4)?.toString("hex") ?? "");
}

export function isManifest(path: string): boolean {
  return MANIFEST.test(basename(path));
}

export function isPackage(folder: string): boolean {
  return listFolder(folder).some(isManifest);
}

/** The start of a program's text. Undefined for a binary. */
export function scriptText(path: string): string | undefined {
  const start = startOf(path, MAX_SCRIPT_BYTES);
  return start && !start.includes(0) ? start.toString().replace(/^#!/, "") : undefined;
}

function startOf(path: string, bytes: number): Buffer | undefined {
  return attempt(() => {
    // Opening a pipe would wait for ever.
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
    const [file, buffer] = [openSync(path, "r"), Buffer.alloc(bytes)];
    try {
      return buffer.subarray(0, readSync(file, buffer));
    } finally {
      closeSync(file);
    }
  });
}
