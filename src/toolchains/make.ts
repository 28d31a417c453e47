import type { Check, Folder } from "./project.ts";

/** The last resort, since such a target often runs only a demo. */
export async function makeChecks({ has, read }: Folder): Promise<Check[]> {
  const makefile = await read(["GNUmakefile", "makefile"].find(has) ?? "Makefile");
  const targets = [...makefile.matchAll(/^(\w[^:=#\n]*):(?!:*=)/gm)].flatMap(([, names = ""]) => names.split(/\s/));
  const target = ["test", "check"].find((name) => targets.includes(name));
  return target ? [{ command: `make ${target}`, cost: "build" }] : [];
}
