import { type LarchError, refusal } from "../base/errors.ts";
import { RUN_FORMAT } from "./routines.ts";

export function requireKnownFormat(id: string, format = 1): void {
  if (format > RUN_FORMAT) throw incompatible(id, "larch", true);
}

export function incompatible(id: string, what: string, isNewer: boolean): LarchError {
  return refusal(
    "RUN_INCOMPATIBLE",
    `Run ${id} was begun by ${isNewer ? "a newer" : "an older"} version of ${what}, whose steps this one cannot follow.`,
    `Finish it with that version (\`larch upgrade${isNewer ? "" : " --rollback"}\`), or start anew. Its branch and log are kept.`,
  );
}
