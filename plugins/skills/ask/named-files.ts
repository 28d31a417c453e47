import { existsSync, lstatSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type AllowedPath, locateFile, type PathPolicy } from "larch/internal";
import { LarchError, refusal } from "larch/plugin";
import { type Mention, mentionsIn } from "./mentions.ts";

/** Each bare name costs a walk through the roots. */
const MAX_MENTIONS = 100;

/** `run.step` and `example.com` have a dot too. Only these endings make a word a file name by themselves. */
const FILE_ENDING =
  /[^./]\.(?:md|markdown|mdx|txt|rst|adoc|tex|rtf|odt|pdf|docx?|xlsx?|pptx?|csv|tsv|log|ipynb|json|jsonl|ya?ml|toml|ini|cfg|conf|xml|html?|css|sql|pem|crt|[cm]?[jt]sx?|py|rb|rs|go|java|kt|php|sh|cpp|png|jpe?g)$/i;
/** A version number has none. */
const ANY_ENDING = /\.\p{L}[\p{L}\d]+$|\.[ch]$/u;
/** As often a product as a file. */
const CAPITALISED_JS = /^[A-Z]\w*\.js$/;
/** Questions about scripts speak of these, and do not ask what they hold. */
const SYSTEM_PATH = /^\/(?:dev|(?:usr\/(?:local\/)?)?s?bin)\//;

const NOT_FOUND_HINT =
  "Check the name and its letter case, and put one with spaces in quotes. To speak of a file that need not exist, write a pattern: */NAME.";

/** The allowed files that a question names. Throws the policy's error for one that plainly is a file, and is not allowed. */
export function locateNamedFiles(policy: PathPolicy, question: string, home: string): AllowedPath[] {
  const candidates = mentionsIn(question).filter(({ path, cue }) => cue || /\/|\.\p{L}/u.test(path));
  const distinct = new Map(candidates.map((mention) => [`${mention.cue} ${mention.path}`, mention]));
  if (distinct.size > MAX_MENTIONS) {
    throw refusal(
      "TOO_LARGE",
      `The question has more than ${MAX_MENTIONS} words that look like paths.`,
      "Put long text in a file, and name that.",
    );
  }
  const files = new Map<string, AllowedPath>();
  for (const { path: written, cue } of distinct.values()) {
    const path = written.replace(/^~(?=\/)/, () => home);
    try {
      const file = locateFile(policy, path);
      files.set(file.real, file);
    } catch (error) {
      if (!(error instanceof LarchError)) throw error;
      if (!meansFile({ path, cue }, error, policy)) continue;
      throw error.code === "FILE_NOT_FOUND" ? refusal(error.code, error.message, NOT_FOUND_HINT, { path }) : error;
    }
  }
  return [...files.values()];
}

/** Whether a word that the policy refused was meant as a file, so that the refusal is the answer. */
function meansFile({ path, cue }: Mention, { code, fields }: LarchError, { base }: PathPolicy): boolean {
  if (code === "PATH_IS_DIRECTORY") return cue === "order";
  if (code !== "PATH_DENIED" && code !== "FILE_NOT_FOUND") return true;
  const place = resolve(base, path);
  const wasFoundByName = fields.path !== path;
  if (wasFoundByName || isFileOnDisk(place)) return cue !== undefined || !SYSTEM_PATH.test(path);
  if (FILE_ENDING.test(path)) return cue !== undefined || !CAPITALISED_JS.test(path);
  const isInFolder = path.includes("/") && dirname(place) !== "/" && existsSync(dirname(place));
  if (!cue) return isInFolder && ANY_ENDING.test(path);
  // "Read I/O errors" names no path.
  const isOrderedPath = cue === "order" && path.includes("/") && /\p{Ll}/u.test(path);
  return isOrderedPath || path.startsWith(".") || ANY_ENDING.test(path) || (isInFolder && !existsSync(place));
}

function isFileOnDisk(path: string): boolean {
  try {
    return !lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
