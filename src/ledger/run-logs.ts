import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { SEVERITIES } from "../panel/rules/types.ts";
import { Label, label, readLogFile, Tokens } from "./log-file.ts";
import { readPluginCalls } from "./plugin-logs.ts";
import type { LedgerRun } from "./types.ts";

export const RUN_LOGS = "larch-logs";

export interface RunLog {
  skill: string;
  id: string;
  /** From the checkout's root. No part of it is a symlink. */
  path: string;
  /** Undefined where the manifest has no date. */
  startedAt?: number;
  /** Whether the larch plugin for Claude Code wrote it. */
  byPlugin: boolean;
}

const Manifest = v.object({ started_at: v.optional(v.unknown()), schema_version: v.optional(v.unknown()) });
const TokensFile = v.object({
  version: v.literal(1),
  calls: v.array(
    v.object({
      key: Label,
      role: Label,
      vendor: Label,
      fresh_input_tokens: Tokens,
      cached_input_tokens: Tokens,
      cache_write_tokens: Tokens,
      output_tokens: Tokens,
      usd: v.nullable(v.pipe(v.number(), v.minValue(0), v.maxValue(1e6))),
      saved_usd: v.optional(v.pipe(v.number(), v.minValue(-1e6), v.maxValue(1e6))),
    }),
  ),
});
const Author = v.object({ reviewer: Label, vendor: Label });
const Vote = v.object({
  voter: Label,
  vendor: Label,
  vote: v.picklist(["yes", "no"]),
  severity: v.picklist(SEVERITIES),
});
const Tally = v.object({
  id: Label,
  authors: v.array(Author),
  verdict: v.picklist(["accepted", "neutral", "rejected"]),
  votes: v.array(Vote),
});
const TalliesFile = v.object({
  version: v.literal(1),
  panels: v.array(
    v.object({ reviewers: v.array(v.object({ ...Author.entries, call: Label })), findings: v.array(Tally) }),
  ),
});

/** The run logs in a checkout, and what was passed over, with the reason. */
export function listRunLogs(root: string): { logs: RunLog[]; skipped: { path: string; reason: string }[] } {
  const skipped: { path: string; reason: string }[] = [];
  const isFolder = (path: string, entry?: Pick<Dirent, "isDirectory" | "isSymbolicLink">): boolean => {
    if (entry?.isSymbolicLink()) skipped.push({ path, reason: "it is a symlink" });
    return entry?.isDirectory() ?? false;
  };
  const foldersIn = (path: string): string[] =>
    readdirSync(join(root, path), { withFileTypes: true })
      .filter((entry) => isFolder(join(path, entry.name), entry))
      .map(({ name }) => name)
      .sort();

  const logs: RunLog[] = [];
  const hasLogs = isFolder(RUN_LOGS, lstatSync(join(root, RUN_LOGS), { throwIfNoEntry: false }));
  for (const skill of hasLogs ? foldersIn(RUN_LOGS) : []) {
    for (const id of foldersIn(join(RUN_LOGS, skill))) {
      const path = join(RUN_LOGS, skill, id);
      const manifest = readLogFile(join(root, path), "manifest.json", Manifest);
      if (typeof manifest === "string") skipped.push({ path, reason: manifest });
      else
        logs.push({ skill, id, path, startedAt: timeOf(manifest.started_at), byPlugin: "schema_version" in manifest });
    }
  }
  return { logs, skipped };
}

/** Gives the reason where the log cannot be used. */
export function readRunLog(root: string, { skill, id, path, startedAt, byPlugin }: RunLog): LedgerRun | string {
  if (startedAt === undefined) return "manifest.json has no valid started_at";
  const run = { id, skill: label(skill), startedAt };
  if (byPlugin) {
    const calls = readPluginCalls(join(root, path), skill);
    return typeof calls === "string" ? calls : { ...run, calls, panels: [] };
  }
  const tokens = readLogFile(join(root, path), "tokens.json", TokensFile);
  if (typeof tokens === "string") return tokens;
  const tallies = readLogFile(join(root, path), "tallies.json", TalliesFile);
  if (typeof tallies === "string") return tallies;
  return { ...run, calls: tokens.calls, panels: tallies.panels };
}

function timeOf(value: unknown): number | undefined {
  const time = typeof value === "string" && /^[12]\d{3}-\d\d-\d\d/.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
