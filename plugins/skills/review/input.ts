import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { normaliseText, PANEL_FLAGS, parseRounds, resolveIssueNumber, tooLarge } from "larch/internal";
import {
  type Arguments,
  type CheckReport,
  type Host,
  parseIssueReference,
  type ReviewFinding,
  SEVERITIES,
  type Tree,
  usageError,
} from "larch/plugin";
import { resolveCommits } from "./commits.ts";
import { readUserReviewers } from "./own-reviewers.ts";

const FORMATS = ["text", "markdown", "sarif", "json"] as const;
const MAX_DESCRIPTION_BYTES = 64 * 1024;

export const args = {
  description: {
    type: "positional",
    multiple: true,
    required: false,
    description: "Review the code that these words name, in place of the change",
  },
  base: { type: "string", valueHint: "REF", description: "Review what has changed since HEAD forked from this" },
  commit: { type: "string", valueHint: "REF", description: "Review this commit, or a range A..B" },
  pr: { type: "string", valueHint: "N", description: "Review this pull request" },
  comment: { type: "boolean", description: "Post the accepted findings on the pull request" },
  "publish-security": { type: "boolean", description: "With --comment, also post security findings in the change" },
  panel: PANEL_FLAGS.panel,
  prove: PANEL_FLAGS.prove,
  fix: { type: "boolean", description: "Fix the accepted findings in your checkout" },
  rounds: { ...PANEL_FLAGS.rounds, description: "With --fix, the most times the panel sits" },
  "fail-on": {
    type: "enum",
    options: Array.from(SEVERITIES),
    description: "Exit with 1 where an accepted finding this grave, or graver, is not fixed",
  },
  format: {
    type: "enum",
    options: Array.from(FORMATS),
    default: "text",
    description: "The form of the report",
  },
} as const;

export interface Input extends Omit<Arguments<typeof args>, "description" | "pr" | "rounds"> {
  /** A string only where another skill leaves the flag's default. */
  rounds: number | string;
  described?: string;
  pull?: number;
  /** What `--commit` named when the run began. */
  commits?: { base: string; head: string };
  /** From another skill: review this tree since `base`, or since it began, and commit fixes in it. */
  tree?: Tree;
  /** From another skill: what the change is meant to do. */
  task?: string;
  /** From another skill: the findings of an earlier review of this tree. The result holds them too. */
  earlier?: ReviewFinding[];
  /** From another skill: the checks of the code under review. */
  checks?: CheckReport[];
  /** From another skill: what the coder says it did. */
  summary?: string;
  /** From another skill: the task that the branch was made for, and what came of it. */
  earlierWork?: string;
}

export async function prepare(host: Host, { description, pr, ...flags }: Arguments<typeof args>): Promise<Input> {
  const rounds = parseRounds(flags.rounds);
  const described = normaliseText(description.join(" ")).trim();
  if (description.length > 0 && described === "") {
    throw usageError("The description is blank.", "Say which code to review, or leave it out to review your change.");
  }
  if (Buffer.byteLength(described) > MAX_DESCRIPTION_BYTES) throw tooLarge("The description", MAX_DESCRIPTION_BYTES);
  if (pr !== undefined && !parseIssueReference(pr))
    throw usageError("--pr takes a pull request's number or URL.", "Try --pr 12.");
  if (flags.comment && pr === undefined) throw usageError("--comment needs a pull request.", "Add --pr N.");
  if (flags["publish-security"] && !flags.comment) throw usageError("--publish-security needs --comment.", "Add it.");
  if (pr !== undefined && flags.base !== undefined)
    throw usageError("A pull request has its own base.", "Drop --base.");
  if (pr !== undefined && flags.fix) {
    throw usageError("--fix changes your checkout, not a pull request.", "Check out its branch, and drop --pr.");
  }
  if (flags.commit !== undefined && (pr !== undefined || flags.base !== undefined))
    throw usageError("--commit names the whole change.", `Drop ${pr === undefined ? "--base" : "--pr"}.`);
  if (flags.commit !== undefined && flags.fix)
    throw usageError(
      "--fix changes your checkout, not a commit.",
      "Check it out, and give --base in place of --commit.",
    );

  // Each of these throws for bad input, and does so before a run exists.
  const repository = await host.repository();
  await (flags.base === undefined ? repository.head() : repository.forkPoint(flags.base));
  const commits = flags.commit === undefined ? undefined : await resolveCommits(repository, flags.commit);
  if (pr === undefined && flags.base === undefined && !commits) await refuseStrayTarget(host, described);
  await readUserReviewers(host);
  const pull = pr === undefined ? undefined : await resolveIssueNumber(await host.forge(), pr);
  return { ...flags, rounds, described: described || undefined, pull, commits };
}

/** `larch review 12` and `larch review main` would pay a panel to guess which code those words describe. */
async function refuseStrayTarget(host: Host, word: string): Promise<void> {
  if (!/^\S{1,250}$/.test(word) || existsSync(resolve(host.cwd, word))) return;
  const otherwise = "To review code of that name, describe it in more words.";
  if (parseIssueReference(word))
    throw usageError(`"${word}" looks like a pull request.`, `Put --pr before it. ${otherwise}`);
  const [ref = ""] = word.split("..");
  if (ref !== "" && (await (await host.repository()).resolve(ref))) {
    const ways = `For the change since then, give --base ${ref}; for that alone, --commit ${word}.`;
    throw usageError(`"${ref}" names a commit.`, `${ways} ${otherwise}`);
  }
}
