import { loneFile, type Slip } from "larch/internal";
import { excerpt, parseIssueReference } from "larch/plugin";

/** What other tools take after `issue`. */
const LOOKING = /^(?:list|ls|status|create|new|(?:view|show|close|reopen|edit|comment) #?\d+)$/i;

export function slipInText(words: string[], cwd: string): Slip | undefined {
  const [file, text] = [loneFile(words, cwd), words.join(" ").trim()];
  const cause = `This would file an issue with the title "${excerpt(text, 100)}".`;
  if (file) return { cause, instead: ["--body-file", file] };
  if (LOOKING.test(text) || parseIssueReference(text)) return { cause, instead: ["--help"] };
  const [verb = "", title = ""] = words;
  const hasVerb = words.length === 2 && /^(?:create|new|add|file)$/.test(verb) && /\s/.test(title);
  return hasVerb ? { cause, instead: [title] } : undefined;
}
