// Where each issue stands: for the log, the live table and the result.
import { excerpt, printable, renderTable } from "../base/text.ts";
import type { Watcher } from "./context.ts";
import type { Standing, Status, WatchedIssue } from "./types.ts";

type Subject = { key: string; number: number; title: string; run?: string; pull?: number };

export interface Board {
  get(key: string): Status | undefined;
  /** Says it in the log, where it is new. */
  set(subject: Subject, status: Status): void;
  /** Forgets the issues that nothing more is to be said of. */
  keep(isWanted: (key: string) => boolean): void;
  issues(): WatchedIssue[];
  /** `backlog` counts the issues that have yet to be looked at. */
  render(backlog: number): string[];
}

const ORDER: Standing[] = ["waiting", "running", "ready", "held", "passed_over", "ended"];
const MAX_ENDED = 50;

export function createBoard({ host, turns, options, state, forge }: Watcher): Board {
  const rows = new Map<string, WatchedIssue>();
  const shown = (): [string, WatchedIssue][] =>
    [...rows].sort(([, a], [, b]) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state) || a.issue - b.issue);

  return {
    get: (key) => rows.get(key),
    set({ key, number, title, run, pull }, { state, detail }) {
      const last = rows.get(key);
      const isNews = state !== "running" && state !== "ready" && (last?.state !== state || last.detail !== detail);
      if (isNews) host.info(`#${number} ${state.replace("_", " ")}: ${detail}`);
      rows.delete(key);
      rows.set(key, { issue: number, title, run: run ?? null, pull_request: pull ?? null, state, detail });
    },
    keep(isWanted) {
      const ended = [...rows].filter(([, row]) => row.state === "ended").map(([key]) => key);
      const recent = new Set(ended.slice(-MAX_ENDED));
      for (const key of rows.keys()) if (!recent.has(key) && !isWanted(key)) rows.delete(key);
    },
    issues: () => [...rows.values()].sort((a, b) => a.issue - b.issue),
    render(backlog) {
      const cell = (text: string, length: number): string => excerpt(printable(text), length);
      const cells = shown().map(([key, row]) => {
        const waitsFor = turns.get(key)?.waitsFor;
        const detail = waitsFor ? `waits ${waitsFor}` : row.detail;
        return [`#${row.issue}`, cell(row.title, 28), row.run?.slice(0, 6) ?? "", row.state, cell(detail, 200)];
      });
      const cap = options.dailyBudget === undefined ? "" : ` of $${options.dailyBudget}`;
      const spent = `$${state.spentInDay().toFixed(2)}${cap} in 24 hours`;
      const head = `Watching ${forge.slug} for the label ${options.label} · ${backlog} in line · ${spent}`;
      const table = renderTable([["ISSUE", "TITLE", "RUN", "STATE", ""], ...cells]).split("\n");
      return [printable(head), ...(cells.length > 0 ? table : [])];
    },
  };
}
