import type { PanelRequest } from "../../api/panel.ts";
import { excerpt } from "../../base/text.ts";
import { renderPrompt, untrusted } from "../../safety/prompt.ts";
import type { ContextSection, JudgedFinding, SubjectDocument } from "../rules/types.ts";
import briefingPrompt from "./prompts/briefing.md" with { type: "text" };
import earlierPrompt from "./prompts/earlier.md" with { type: "text" };

/** Of the subject, one prompt holds at most this many characters: about 30,000 tokens. */
const PART_CHARACTERS = 120_000;
/** In less, a reader could judge nothing. The vendor then fails the call, and names the context that it needs. */
const LEAST_PART_CHARACTERS = 4000;

/** How many characters of the subject fit into a prompt of `bytes`, beside the briefing and these other texts. */
export function partLength(request: PanelRequest, bytes: number, others: string[]): number {
  const free = bytes - Buffer.byteLength([renderBriefing(request, []), ...others].join("\n"));
  const bytesPerCharacter = request.documents.reduce(
    (most, { text }) => Math.max(most, Buffer.byteLength(text) / (text.length || 1)),
    1,
  );
  return Math.min(PART_CHARACTERS, Math.max(LEAST_PART_CHARACTERS, Math.floor(free / bytesPerCharacter)));
}

/** The start of every panel member's prompt. It is the same for all who see the same documents, for vendors' caches. */
export function renderBriefing(request: PanelRequest, documents: SubjectDocument[], note = ""): string {
  const subject = documents.map(({ name, text, diff }) => untrusted(diff ? `diff of ${name}` : name, text));
  return renderPrompt(briefingPrompt, {
    kind: request.kind,
    instructions: [request.instructions.trim(), ...(request.context ?? []).map(renderSection)]
      .filter(Boolean)
      .join("\n\n"),
    subject: [note, ...subject].filter(Boolean).join("\n\n") || "Nothing is pasted here: read it in the files.",
  });
}

/** For reviewers alone, and without ids: a voter sees no finding but those on the ballot. */
export function renderEarlier(earlier: readonly JudgedFinding[]): string {
  const lines = earlier
    .filter(({ votes, undecided }) => votes.length > 0 && !undecided)
    .map(({ verdict, file, line, title, body, votes, answer }) => {
      const answered = answer ? `\n  The fixer answered: ${excerpt(answer, 600)}` : "";
      const why = verdict === "accepted" ? body : (votes.find(({ vote }) => vote === "no")?.reason ?? "");
      return `- ${verdict === "accepted" ? "accepted" : "voted down"}: ${excerpt(title, 300)} (${file}:${line})\n  ${excerpt(why, 600)}${answered}`;
    });
  return renderSection({ heading: "Earlier verdicts", guidance: earlierPrompt, text: lines.join("\n") });
}

function renderSection({ heading, guidance, text }: ContextSection): string {
  if (text.trim() === "") return "";
  return [`## ${heading}`, guidance?.trim(), untrusted(heading, text)].filter(Boolean).join("\n\n");
}
