import * as v from "valibot";
import { listOf, Switch, Text } from "../values.ts";

const HookName = v.pipe(Text, v.regex(/^[^,\p{C}]+$/u, 'must be one name, such as "pre-commit"'));
const BranchPattern = v.pipe(
  Text,
  v.includes("{slug}", 'must hold {slug}, as in "feature/{issue}-{slug}"'),
  v.check(
    (pattern) =>
      /^(?!.*(?:\.\.|\/\/|\/\.|\.lock(?:\/|$)|[./]$))[\p{L}\p{N}][\p{L}\p{N}_./#+-]*$/u.test(
        pattern.replace(/\{(?:slug|issue)\}/g, "x"),
      ),
    "must be a branch's name, with no placeholder but {issue} and {slug}",
  ),
);

export const CommitSection = v.strictObject({
  sign_off: v.optional(Switch),
  skip_hooks: v.optional(listOf(HookName), []),
  branch: v.optional(BranchPattern),
});

/** Without an issue, `{issue}` goes, and with it the mark that set it apart. */
export function branchName(pattern = "larch/{issue}-{slug}", slug: string, issue?: number): string {
  const numbered =
    issue === undefined
      ? pattern.replace(/#?\{issue\}[-_./]/g, "").replace(/[-_./]?#?\{issue\}/g, "")
      : pattern.replaceAll("{issue}", String(issue));
  return numbered.replaceAll("{slug}", slug);
}
