import type { FindingState, Focus } from "./types.ts";

/**
 * The one filter between findings and public text. A security finding passes only where it is in scope, and is either
 * fixed or the user asked for it. An item with no scope, such as a writer's `out_of_scope`, is out of scope.
 */
export function publishable<Item extends { focus: Focus; scope?: "in" | "out"; state?: FindingState }>(
  items: readonly Item[],
  { openSecurity = false }: { openSecurity?: boolean } = {},
): Item[] {
  return items.filter(
    ({ focus, scope, state }) => focus !== "security" || (scope === "in" && (state === "fixed" || openSecurity)),
  );
}
