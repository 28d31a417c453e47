import { basename } from "node:path";
import type { AllowedPath, FileFacts, FileSighting, PathPolicy } from "larch/internal";
import { type Host, refusal } from "larch/plugin";
import * as v from "valibot";
import { mentionsIn } from "./mentions.ts";

export interface Inquiry {
  question: string;
  policy: PathPolicy;
  /** The files that the question names. */
  named: AllowedPath[];
}

export interface Evidence {
  path: string;
  /** Of the whole file, however much of it was shown. */
  sha256: string;
  truncated: boolean;
}

export interface Finding {
  answer: string;
  evidence: Evidence[];
}

/** A file that the model wanted, and why it could not have it. */
export type Unread = FileFacts["refused"][number];

export const AnswerText = v.pipe(v.string(), v.description("The answer, in Markdown."));
export const AnswerReply = v.object({ answer: AnswerText });

export function checkAnswer(answer: string): string[] {
  return answer.trim() ? [] : ["answer: it is blank."];
}

/** One entry for each version of each file. It is cut short unless its parts together hold every line. */
export function evidenceOf(seen: FileSighting[]): Evidence[] {
  const versions = Map.groupBy(seen, ({ sha256, path }) => sha256 + path);
  return [...versions.values()].flatMap((parts) => {
    const reached = parts
      .toSorted((one, other) => one.from - other.from)
      .reduce((end, { from, to }) => (from <= end + 1 ? Math.max(end, to) : end), 0);
    return parts.slice(0, 1).map(({ path, sha256, lines }) => ({ path, sha256, truncated: reached < lines }));
  });
}

/** Throws the policy's error where the model lacked a file that the question is about, or read no other. */
export function requireRead(host: Host, { question, named }: Inquiry, evidence: Evidence[], refused: Unread[]): void {
  const words = new Set(mentionsIn(question).map(({ path }) => path));
  // A wrong guess at a path does no harm where the model went on to read a file of that name.
  const unread = refused.filter(({ path }) => !evidence.some((file) => basename(file.path) === basename(path)));
  const files = unread.filter(({ code }) => code !== "PATH_IS_DIRECTORY");
  const failure =
    refused.find(({ path }) => named.some(({ real }) => real === path)) ??
    files.find(({ path }) => words.has(path) || words.has(basename(path))) ??
    (evidence.length === 0 ? unread[0] : undefined);
  if (failure) {
    const { code, message, hint, ...fields } = failure;
    throw refusal(code, message, hint, fields);
  }
  for (const { message } of files) host.warn(`Not read: ${message}`);
}
