import { posix } from "node:path";
import { type PlanFile, parsePlan, planFiles } from "larch/internal";
import type { Host } from "larch/plugin";

/** git's mode for each tracked path, and `folder` for each of their parents. */
export type Entries = Map<string, string>;

const MAX_PLAN = 200_000;
const MAX_FAULTS = 30;
const NOT_FILES: Record<string, string> = { folder: "a folder", "120000": "a symbolic link", "160000": "a submodule" };
const SECTIONS = {
  "acceptance criteria": /^[ \t#*]*(?:\d+\. )?acceptance\b/im,
  "test plan": /^[ \t]*(?:#+ +|\*\*)(?:\d+\. )?(?:tests?|testing|verification)\b|^test plan:/im,
};

export async function readEntries(host: Host, commit: string): Promise<Entries> {
  const listing = await (await host.repository()).git(["ls-tree", "-r", "-t", "-z", commit]);
  const rows = [...listing.matchAll(/(\d+) (\w+) \w+\t([^\0]*)\0/g)];
  return new Map(rows.map(([, mode = "", type, path = ""]) => [path, type === "tree" ? "folder" : mode]));
}

/** What code can tell is wrong with a plan, in words for whoever wrote it. */
export function planFaults(plan: string, entries: Entries): string[] {
  if (plan.length > MAX_PLAN) return [`The plan is longer than ${MAX_PLAN} characters.`];
  const files = planFiles(plan);
  const { trailers, faults } = parsePlan(plan);
  if (trailers.diff_lines === undefined && !faults.some((fault) => fault.includes("diff_lines"))) {
    faults.push("The plan must end with the trailer `diff_lines: N`.");
  }
  if (files.length === 0) faults.push("The plan names no file: give each a heading such as `### UPDATED: path`.");
  for (const file of files) {
    const fault = pathFault(file, entries);
    if (fault) faults.push(`${file.action}: ${file.path} ${fault}.`);
  }
  return faults.slice(0, MAX_FAULTS);
}

/** No fault, since a plan may hold these under other headings or in another language. The panel and the user are told. */
export function planGaps(plan: string): string[] {
  const lacking = Object.entries(SECTIONS).filter(([, heading]) => !heading.test(plan));
  return lacking.map(([name]) => `The plan has no heading for its ${name}.`);
}

function leavesRepository(path: string): boolean {
  return /^(?:[/~\\]|[a-z]:[\\/])/i.test(path) || path.split(/[\\/]/).includes("..");
}

function pathFault({ action, path: written }: PlanFile, entries: Entries): string | undefined {
  if (leavesRepository(written)) return "leaves the repository; write paths from its root, without `..`";
  const path = posix.normalize(written).replace(/\/$/, "");
  if (path.toLowerCase().split("/").includes(".git")) return "is one of git's own files";
  for (let parent = posix.dirname(path); parent !== "."; parent = posix.dirname(parent)) {
    const mode = entries.get(parent) ?? "folder";
    if (mode !== "folder") return `lies under ${parent}, which is ${NOT_FILES[mode] ?? "a file"}`;
  }
  const mode = entries.get(path);
  if (mode && mode in NOT_FILES) return `is ${NOT_FILES[mode]}; give each file a heading of its own`;
  if (action === "NEW") return mode && "exists already; use UPDATED or REWRITTEN";
  return mode || action === "MAY_UPDATE" ? undefined : "does not exist; correct the path, or use NEW";
}
