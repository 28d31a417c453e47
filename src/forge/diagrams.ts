import { redact } from "../safety/redact.ts";
import { closeFence, scanLines } from "./markdown.ts";
import { checkMermaid } from "./mermaid.ts";
import { codeBlock } from "./outgoing.ts";
import type { Comments } from "./types.ts";

const MARKER = "diagrams v1";
const SECTIONS = ["Architecture", "Code Flow"] as const;

export type DiagramSection = (typeof SECTIONS)[number];

/**
 * Sets one section of the issue's diagrams comment, and keeps the other. Gives the diagram's faults: with any, nothing
 * is posted. Safe to repeat.
 */
export async function publishDiagram(
  forge: { comments: Omit<Comments, "since" | "react"> },
  issue: number,
  section: DiagramSection,
  mermaid: string,
): Promise<string[]> {
  // A mask has brackets of its own, so the check comes after it.
  const { source, faults } = checkMermaid(redact(mermaid));
  if (faults.length > 0) return faults;
  const comment = (await forge.comments.list(issue)).find(({ marker }) => marker === MARKER);
  const sections = splitSections(comment?.text ?? "");
  sections.set(section, `## ${section}\n\n${codeBlock(source, "mermaid")}`);
  const parts = ["", ...SECTIONS].map((name) => closeFence(sections.get(name)?.trim() ?? ""));
  await forge.comments.upsert(issue, MARKER, redact(parts.filter(Boolean).join("\n\n")));
  return [];
}

/** What comes before the first section has the name "". */
function splitSections(markdown: string): Map<string, string> {
  const sections = new Map<string, string>();
  let name = "";
  for (const { text, fenced } of scanLines(markdown).lines) {
    const opened = SECTIONS.find((section) => new RegExp(`^#{1,3} +${section}(?: diagram)?\\s*$`, "i").test(text));
    if (opened && !fenced) name = opened;
    sections.set(name, (sections.get(name) ?? "") + text);
  }
  return sections;
}
