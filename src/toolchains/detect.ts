import { normaliseText } from "../base/files.ts";
import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { make } from "./make.ts";
import { node } from "./node.ts";
import type { Commands, Project } from "./project.ts";
import { python } from "./python.ts";

/** How a project installs its dependencies and tests itself, from the files at its top. */
export async function detectCommands(
  files: string[],
  read: (path: string) => Promise<string | undefined>,
): Promise<Commands> {
  const top = new Set(files.map((path) => path.split("/")[0]));
  const has = (name: string): boolean => top.has(name);
  const project: Project = { has, read: async (name) => normaliseText((has(name) && (await read(name))) || "") };
  const found = (await Promise.all([node, cargo, go, python].map((detect) => detect(project)))).flat();
  const checks = found.flatMap((commands) => commands.checks);
  const setup = found.flatMap((commands) => commands.setup ?? []).join(" && ") || undefined;
  return { setup, checks: checks.length > 0 ? checks : await make(project) };
}
