import * as v from "valibot";
import { parseJson } from "../base/parse.ts";

// What an agent did that no tree can hold is kept in the checkpoint's message, so that the commit rules see it on any machine.

const Trespasses = v.object({
  version: v.literal(1),
  movedHead: v.boolean(),
  editedSubmodules: v.array(v.string()),
  nestedRepositories: v.array(v.string()),
});

export type Trespasses = Omit<v.InferOutput<typeof Trespasses>, "version">;

const SUBJECT = "larch checkpoint\n\n";

export function isBlameless({ movedHead, editedSubmodules, nestedRepositories }: Trespasses): boolean {
  return !movedHead && editedSubmodules.length === 0 && nestedRepositories.length === 0;
}

export function renderCheckpointMessage(trespasses?: Trespasses): string {
  return trespasses && !isBlameless(trespasses)
    ? `${SUBJECT}${JSON.stringify({ version: 1, ...trespasses })}\n`
    : SUBJECT;
}

export function parseCheckpointMessage(message: string): Trespasses | undefined {
  return parseJson(Trespasses, message.slice(SUBJECT.length));
}
