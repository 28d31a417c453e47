import { changesBetween } from "../trees/warm/files.ts";
import type { Verification } from "./job.ts";

/** The repository's checks for this change, in the order in which they run. Call it inside a step. */
export async function commandsFor({ context, tree, base }: Verification): Promise<string[]> {
  const [commands, repository] = await Promise.all([
    context.programs.commandsOf(tree),
    context.session.host.repository(),
  ]);
  const changes = await changesBetween(repository, base, tree.checkpoint);
  return commands.checksFor(changes.map(({ path }) => path));
}
