import { loneFile, type Slip, spelledIssue } from "larch/internal";
import { excerpt, parseIssueReference } from "larch/plugin";

/** An idea is filed as an issue, so it must read as one. */
export function slipInIdea(words: string[], cwd: string): Slip | undefined {
  const [file, issue] = [loneFile(words, cwd), spelledIssue(words)];
  if (issue) return { cause: "An issue is named by its number alone.", instead: [issue] };
  if (!file || parseIssueReference(file)) return undefined;
  return { cause: `The idea would be only the name ${excerpt(file, 100)}.`, instead: [`What ${file} describes`] };
}
