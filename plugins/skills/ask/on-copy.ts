import { normalize } from "node:path";
import { decodeText, locateFile, type PathPolicy, readAllowedText, sha256 } from "larch/internal";
import { LarchError, type Run, refusal, renderPrompt, untrusted } from "larch/plugin";
import * as v from "valibot";
import {
  AnswerReply,
  AnswerText,
  checkAnswer,
  type Evidence,
  type Finding,
  type Inquiry,
  requireRead,
  type Unread,
} from "./evidence.ts";
import askPrompt from "./prompts/ask.md" with { type: "text" };
import copyPrompt from "./prompts/copy.md" with { type: "text" };
import shownPrompt from "./prompts/shown.md" with { type: "text" };
import { type Staged, stage, stagedName } from "./staging.ts";

const MAX_SHOWN_LENGTH = 200_000;
const MAX_FURTHER_FILES = 50;

const Paths = v.fallback(v.array(v.string()), []);
export const FirstReply = v.object({ answer: AnswerText, further: Paths, missing: Paths });

/**
 * Another vendor's tools are not larch's, so it gets a copy of the allowed files, and the originals are hidden. Its word
 * on what it opened is no evidence: where it needs further files, larch shows them itself, to a call that has no others.
 */
export async function askOnCopy(run: Run, inquiry: Inquiry): Promise<Finding> {
  const { question, policy } = inquiry;
  const staged = stage(run, inquiry);
  const pick = (names: string[]): Staged[] => [...new Set(names.flatMap((name) => staged.get(normalize(name)) ?? []))];
  const checkouts = (await (await run.findRepository())?.checkouts()) ?? [];
  const hide = [...checkouts, (await run.config()).folder, policy.base, ...policy.roots].filter((path) => path !== "/");
  const callWith = (files: Staged[], guidance: string, shown: Shown[]) => ({
    role: "asker",
    hide,
    files: Object.fromEntries(files.map(({ name, content }) => [name, content])),
    prompt: renderPrompt(askPrompt, {
      question: untrusted("question", question),
      files: [guidance.trim(), ...shown.map(({ passage }) => passage)].join("\n\n"),
    }),
  });

  const named = pick(inquiry.named.map(stagedName));
  const first = await run.agent("asker", {
    ...callWith([...staged.values()], renderPrompt(copyPrompt, { most: MAX_FURTHER_FILES }), show(named)),
    reply: FirstReply,
    check({ answer, further, missing }) {
      if (further.length > MAX_FURTHER_FILES) return [`further: keep the ${MAX_FURTHER_FILES} that matter most.`];
      const asksForMore = pick(further).some((file) => !named.includes(file));
      return asksForMore || (missing.length > 0 && named.length === 0) ? [] : checkAnswer(answer);
    },
  });
  const needed = [...new Set([...named, ...pick(first.further)])];
  const shown = show(needed);
  const evidence = shown.map((file) => file.evidence);
  const absent = [...first.missing, ...first.further].filter((path) => path.trim() && !staged.has(normalize(path)));
  requireRead(
    run,
    inquiry,
    evidence,
    absent.flatMap((path) => whyAbsent(policy, staged, path) ?? []),
  );
  if (needed.length === named.length && first.answer.trim()) return { answer: first.answer.trim(), evidence };

  const { answer } = await run.agent("asker-again", {
    ...callWith(needed, shownPrompt, shown),
    reply: AnswerReply,
    check: (reply) => checkAnswer(reply.answer),
  });
  return { answer: answer.trim(), evidence };
}

interface Shown {
  passage: string;
  evidence: Evidence;
}

/** The files share the prompt evenly, and what a short one leaves over goes to the longer ones. */
function show(files: Staged[]): Shown[] {
  const texts = files.map((file) => ({ file, text: decodeText(file.content) ?? "" }));
  const lengths = texts.map(({ text }) => text.length).sort((one, other) => one - other);
  let room = MAX_SHOWN_LENGTH;
  let share = room;
  for (const [index, length] of lengths.entries()) {
    share = Math.floor(room / (lengths.length - index));
    if (length > share) break;
    room -= length;
  }
  return texts.map(({ file: { path, name, content }, text }) => {
    const truncated = text.length > share;
    const heading = `${name}${truncated ? " (its start only)" : ""}:`;
    const passage = untrusted("file", `${heading}\n${text.slice(0, share).toWellFormed()}`);
    return { passage, evidence: { path, sha256: sha256(content), truncated } };
  });
}

/** Undefined for a file that the agent had, under another name. */
function whyAbsent(policy: PathPolicy, staged: Map<string, Staged>, path: string): Unread | undefined {
  try {
    const file = locateFile(policy, path);
    if (staged.has(stagedName(file))) return undefined;
    readAllowedText(file);
    throw refusal("TOO_LARGE", `${file.path} was left out for its size.`, "Name it in the question.");
  } catch (error) {
    if (!(error instanceof LarchError)) throw error;
    return { ...error.fields, path, code: error.code, message: error.message, hint: error.hint };
  }
}
