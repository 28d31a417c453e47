import { isWithin } from "../base/files.ts";
import { openGround, toolchainsOf, withoutIgnored } from "./ground.ts";
import type { Machine } from "./machine.ts";
import { existingPath, isFolder, isKernels, realPath } from "./paths.ts";
import { isPackage, isProgram, isSource } from "./programs.ts";
import { modeOf, settle } from "./rules.ts";

/** The repository is untrusted, so of all that it names, only programs and packages are shown. */
export async function admit(paths: string[], named: string[], machine: Machine): Promise<string[]> {
  const home = realPath(machine.dirs.home);
  const checkouts = named.map(realPath);
  const candidates = paths.flatMap((path) => {
    const real = existingPath(path);
    if (!real || isKernels(path) || [home, ...checkouts].some((folder) => isWithin(folder, real))) return [];
    const isFit = isFolder(real) ? isPackage(real) : isProgram(real);
    return isFit && !machine.viewSystem().isSystem(real) ? [{ path, real }] : [];
  });
  if (candidates.length === 0) return [];
  const toolchains = toolchainsOf(home, machine.env).map(realPath);
  const open = settle((await openGround({}, machine, checkouts)).wishes);
  const wanted = candidates.filter(
    ({ real }) => modeOf(open, real) !== "hide" && !toolchains.some((folder) => isWithin(real, folder)),
  );
  const sources = await withoutIgnored(wanted.map(({ real }) => real).filter(isSource), machine);
  return wanted.filter(({ real }) => !isSource(real) || sources.includes(real)).map(({ path }) => path);
}
