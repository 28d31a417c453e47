// Deprecated exports whose helper has changed inside larch, in the form that they were released in.
import type { Command, Skill } from "../api/index.ts";
import type { ArgumentDefinitions } from "../arguments/definitions.ts";
import { definitionsOf as definitionsOfAny } from "../arguments/parse.ts";

export function definitionsOf(command: Command | Skill): ArgumentDefinitions {
  return definitionsOfAny(command);
}
