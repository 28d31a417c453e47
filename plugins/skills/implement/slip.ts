import { loneFile, type Slip, spelledIssue } from "larch/internal";
import { excerpt, parseIssueReference } from "larch/plugin";

/** A whole sentence in these has no space. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** Each argument is a paid run of its own, so each must read as a task. */
export function slipInTasks(tasks: string[], cwd: string): Slip | undefined {
  const [file, issue] = [loneFile(tasks, cwd), spelledIssue(tasks)];
  if (issue) return { cause: "An issue is named by its number alone.", instead: [issue] };
  if (tasks.every((task) => parseIssueReference(task))) return undefined;
  if (file) return { cause: `The task would be only the name ${excerpt(file, 100)}.`, instead: ["--plan", file] };
  const word = tasks.find((task) => /^\S+$/.test(task) && !UNSPACED.test(task) && !parseIssueReference(task));
  if (tasks.length === 1 || word === undefined) return undefined;
  return {
    cause: `These would be ${tasks.length} tasks, one of them just "${excerpt(word, 60)}". Put each task in quotes.`,
    instead: [tasks.join(" ").replace(/^[“„‘«](.*)[”“’»]$/s, "$1")],
  };
}
