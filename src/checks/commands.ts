import type { Verification } from "./job.ts";

/** The repository's checks for this change, in the order in which they run. Call it inside a step. */
export async function commandsFor({ context, tree }: Verification): Promise<string[]> {
  return (await context.programs.commandsOf(tree)).checks;
}
