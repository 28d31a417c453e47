import { lstatSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isWithin } from "../base/files.ts";
import { realPath } from "../sandbox/paths.ts";
import { SEPARATOR } from "./failures.ts";

/** Where runners put their reports unless they are told otherwise. */
const USUAL = [
  "*.xml",
  ...["reports", "test-results", "test-reports", "coverage", "build", "target/nextest/*"].map((dir) => `${dir}/*.xml`),
  ...["", "*/", "*/*/"].flatMap((module) => [
    `${module}target/{surefire,failsafe}-reports/TEST-*.xml`,
    `${module}build/test-results/*/*.xml`,
  ]),
];
const MAX_REPORT_BYTES = 32 * 1024 * 1024;
const MAX_REPORTS = 5000;
/** A file's clock can be this far behind the process's. */
const CLOCK_MS = 20;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The test cases with a failure or an error, in a text that holds JUnit XML. */
export function failedInJunit(xml: string): string[] {
  const markup = xml
    .split("<![CDATA[")
    .map((piece, at) => (at === 0 ? piece : piece.slice(piece.indexOf("]]>") + 1)))
    .join("");
  return markup
    .split(/<testcase(?=\s)/)
    .slice(1)
    .flatMap((piece) => {
      const tag = /^(?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))*\s*>/.exec(piece)?.[0];
      if (!tag || !/<(?:failure|error)[\s/>]/.test(piece.split("</testcase>", 1)[0] ?? "")) return [];
      const pairs = [...tag.matchAll(/([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')/g)];
      const { classname, name } = Object.fromEntries(pairs.map(([, key, double, single]) => [key, double ?? single]));
      const whole = [classname, name].filter(Boolean).join(SEPARATOR);
      return whole.replace(/&(\w+);/g, (entity, code) => ENTITIES[code] ?? entity);
    });
}

/** The failures in the reports that a check wrote: in the usual places, and where `said` names one. */
export function failedInReports(folder: string, said: string, since: number): string[] {
  const named = said.split(/[\s"'=:,()]+/).filter((word) => word.endsWith(".xml") && word.length < 500);
  const usual = USUAL.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync({ cwd: folder })]);
  const paths = [...new Set([...usual, ...named].map((path) => resolve(folder, path)))];
  return paths
    .slice(0, MAX_REPORTS)
    .filter((path) => isFresh(path, folder, since))
    .flatMap((path) => failedInJunit(readFileSync(path, "utf8")));
}

/** larch reads it outside the sandbox, so the check must not be able to point it elsewhere. */
function isFresh(path: string, folder: string, since: number): boolean {
  try {
    const stats = lstatSync(path);
    const isNew = stats.isFile() && stats.size <= MAX_REPORT_BYTES && stats.mtimeMs >= since - CLOCK_MS;
    return isNew && isWithin(realPath(path), folder);
  } catch {
    return false;
  }
}
