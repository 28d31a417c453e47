import type { Project } from "./project.ts";

export async function make({ has, read }: Project): Promise<string[]> {
  const makefile = await read(["GNUmakefile", "makefile"].find(has) ?? "Makefile");
  const targets = [...makefile.matchAll(/^(\w[^:=#\n]*):(?!:*=)/gm)].flatMap(([, names = ""]) => names.split(/\s/));
  const target = ["test", "check"].find((name) => targets.includes(name));
  return target ? [`make ${target}`] : [];
}
