import { allChecks } from "./affected.ts";
import { findProjects, type Placed } from "./layout.ts";
import { type Commands, inFolder } from "./project.ts";

/** How a repository installs its dependencies and tests itself, from its files. */
export async function detectCommands(
  files: string[],
  read: (path: string) => Promise<string | undefined>,
): Promise<Commands> {
  const projects = await findProjects(files, read);
  return { setup: setupOf(projects), checks: allChecks(projects) };
}

/**
 * One of several projects whose toolchain this machine lacks is not set up, so that work on the others goes on.
 * Its checks still run where a change needs them, and say what is missing.
 */
export function setupOf(projects: Placed[], isInstalled = (_program: string) => true): string | undefined {
  const steps = projects.flatMap(({ path, setup }) => {
    if (!setup || (projects.length > 1 && !isInstalled(setup.split(" ")[0] ?? ""))) return [];
    return path ? `(${inFolder(path, setup)})` : setup;
  });
  return steps.join(" && ") || undefined;
}
