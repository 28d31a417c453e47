import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { globMatcher, normaliseText, tooLarge } from "larch/internal";
import { type Host, LarchError, messageOf, type Reviewer, readUserFile, renderPrompt, untrusted } from "larch/plugin";
import * as v from "valibot";
import repositoryPrompt from "./prompts/repository-reviewer.md" with { type: "text" };

/** A reviewer from a Markdown file. With `paths`, it sits only where one of those globs matches. */
export interface OwnReviewer extends Reviewer {
  paths: string[];
}

const MAX_BYTES = 64 * 1024;
const MAX_FILES = 20;
const REPOSITORY_FOLDER = ".larch/reviewers/";

/** Other keys pass, so that a file written as another tool's agent works as it is. */
const FrontMatter = v.nullish(v.looseObject({ paths: v.nullish(v.union([v.string(), v.array(v.string())])) }));

export async function readUserReviewers({ dirs }: Host): Promise<OwnReviewer[]> {
  const folder = join(dirs.config, "reviewers");
  const paths = reviewerFiles(existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [], folder);
  const reviewers = await Promise.all(
    paths.map(async (path) => parseReviewer(path, await readUserFile(path, "reviewer", MAX_BYTES))),
  );
  const twin = reviewers.find(({ name }, index) => reviewers.findIndex((other) => other.name === name) < index);
  if (twin) throw invalid(folder, `two files give the name "${twin.name}"`, "Rename one of them.");
  return reviewers;
}

/** From the base commit, so that a change cannot choose its own judges. A broken file is named and left out. */
export async function readRepositoryReviewers(
  host: Host,
  base: string,
): Promise<{ reviewers: OwnReviewer[]; broken: string[] }> {
  const repository = await host.repository();
  const listing = await repository.git(["ls-tree", "-z", "--name-only", "--full-tree", base, REPOSITORY_FOLDER]);
  const reviewers: OwnReviewer[] = [];
  const broken: string[] = [];
  for (const path of reviewerFiles(listing.split("\0"), REPOSITORY_FOLDER)) {
    try {
      const text = await repository.readFile(base, path);
      if (text === undefined) throw invalid(path, "it is not a regular file", "");
      if (Buffer.byteLength(text) > MAX_BYTES) throw tooLarge(`The reviewer ${path}`, MAX_BYTES);
      reviewers.push(parseReviewer(path, normaliseText(text)));
    } catch (error) {
      broken.push(messageOf(error));
    }
  }
  return { reviewers, broken };
}

/** The repository is untrusted: its files share one seat, so that it can neither replace a specialist nor run up a bill. */
export function seatOwnReviewers(user: OwnReviewer[], repository: OwnReviewer[], files: string[]): Reviewer[] {
  const applies = ({ paths }: OwnReviewer): boolean =>
    paths.length === 0 || paths.some((glob) => files.some(globMatcher(glob)));
  const briefs = repository.filter(applies).map(({ name, brief }) => untrusted(name, brief));
  const shared = { name: "repository", brief: renderPrompt(repositoryPrompt, { briefs: briefs.join("\n\n") }) };
  return [...user.filter(applies).map(({ name, brief }) => ({ name, brief })), ...(briefs.length > 0 ? [shared] : [])];
}

function reviewerFiles(paths: string[], folder: string): string[] {
  const files = paths.filter((path) => /^(?!\.|readme\.md$).*\.md$/i.test(basename(path))).sort();
  if (files.length > MAX_FILES) throw invalid(folder, `it holds more than ${MAX_FILES} of them`, "Merge some.");
  return files;
}

function parseReviewer(path: string, text: string): OwnReviewer {
  const stem = basename(path).slice(0, -".md".length).normalize().toLowerCase();
  const name = stem.match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "";
  if (name === "" || name === "repository") throw invalid(path, "its name cannot name a reviewer", "Rename it.");
  if (text.includes("\0")) throw invalid(path, "it is not UTF-8 text", "Save it as UTF-8.");
  const [head = "", yaml = ""] = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  const brief = text.slice(head.length).trim();
  if (brief === "") throw invalid(path, "it is empty", "Write in it what the reviewer is to look for.");
  try {
    return { name, brief, paths: [v.parse(FrontMatter, Bun.YAML.parse(yaml))?.paths ?? []].flat() };
  } catch (error) {
    const hint = 'Write globs in quotes, as in: paths: ["*.sql", "db/**"]';
    throw invalid(path, `its front matter is wrong (${messageOf(error)})`, hint);
  }
}

function invalid(path: string, cause: string, hint: string): LarchError {
  return new LarchError("BAD_REVIEWER", `Cannot take a reviewer from ${path}: ${cause}.`, hint);
}
