import { normaliseText } from "../base/files.ts";
import type { Repository } from "../git/types.ts";

const FILES = ["ARCHITECTURAL_GUIDELINES.md", "AGENTS.md", "CLAUDE.md"];
const MAX_CHARACTERS = 24_000;

/** The repository's notes for agents, from a commit that no agent has touched. Empty where it has none. */
export async function readGuidelines(repository: Repository, commit: string): Promise<string> {
  const texts = await Promise.all(
    FILES.map(async (name) => normaliseText((await repository.readFile(commit, name)) ?? "").trim()),
  );
  const sections = FILES.flatMap((name, at) => {
    const text = texts[at] ?? "";
    if (text === "" || texts.indexOf(text) < at) return [];
    const rest = text.length > MAX_CHARACTERS ? `\n\n(Cut short. Read the rest in ${name}.)` : "";
    return [`# ${name}\n\n${text.slice(0, MAX_CHARACTERS).toWellFormed()}${rest}`];
  });
  return sections.join("\n\n");
}
