import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { LarchError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { renderPrompt, untrusted } from "../safety/prompt.ts";
import { withIndex } from "./cache.ts";
import { DEFAULT_TOKENS, fit, fitWithRollups, renderDecision, tokensOf } from "./chain.ts";
import { type Context, lookUp } from "./context.ts";
import { unique, uniqueById } from "./decision.ts";
import { checkoutJournal, privateJournal } from "./pending.ts";
import template from "./prompts/recall.md" with { type: "text" };
import {
  decisionsOn,
  type Index,
  knownIds,
  latestDecisions,
  nameNow,
  rollupsIn,
  supersedersOf,
  touches,
  unmarked,
} from "./queries.ts";
import type { Chain, Memory, PendingDecisions, Recalled } from "./types.ts";

/** A prompt covers several files, so it gets more than one file's budget. */
const PROMPT_TOKENS = 2 * DEFAULT_TOKENS;
/** What the id, commit and confidence of any decision take. */
const LEAST_TOKENS = 10;
const LATEST_FOR_A_PROMPT = 100;

type Reader = Pick<Memory, "why" | "recent" | "known" | "recall" | "dismissals" | "backlogs">;

export function createReader(context: Context): Reader {
  const { repository } = context;

  const markStale = async (decisions: Recalled[], head: string): Promise<Recalled[]> => {
    const files = unique(decisions.flatMap((decision) => decision.files));
    const objects = await lookUp(
      repository,
      files.map((file) => `${head}:${file}`),
    );
    const present = new Set(files.filter((_, at) => objects[at]));
    const isGone = (file: string): boolean => !present.has(file);
    return decisions.map((one) => ({ ...one, stale: one.files.length > 0 && one.files.every(isGone) }));
  };
  const journaled = (): Promise<Recalled[]> => decisionsIn(checkoutJournal(context));
  const chainOn = async (index: Index, head: string, paths: string[], tokens: number, pending: Recalled[]) => {
    const rollups = rollupsIn(index).filter(touches(paths));
    // A rollup makes room for older ones, so with one the budget sets no end to the reading.
    const stored = await markStale(decisionsOn(index, paths, rollups.length > 0 ? Infinity : tokens), head);
    return fitWithRollups(withPending(stored, pending, touches(paths)), rollups, tokens);
  };

  const recent: Reader["recent"] = async ({ count, tokens = DEFAULT_TOKENS }) => {
    const pending = await journaled();
    // No more are read than could fit, and one more, which shows that the budget cut them.
    const most = Math.min(count, Math.ceil(tokens / LEAST_TOKENS) + 1);
    const stored = await withIndex(context, "HEAD", (index, head) => markStale(latestDecisions(index, most), head));
    return fit(withPending(stored ?? [], pending).slice(0, count), tokens);
  };

  return {
    async why({ path, line, tokens = DEFAULT_TOKENS }) {
      if (path === "") return oldestFirst(await recent({ count: Infinity, tokens }));
      const commits = line === undefined ? undefined : await commitsOfLine(context, path, line);
      const pending = await journaled();
      const chain = await withIndex(context, "HEAD", (index, head) => {
        if (commits)
          return fit(
            decisionsOn(index, [path]).filter(({ commit }) => commits.has(commit ?? "")),
            tokens,
          );
        const name = existsSync(join(repository.root, path)) ? path : nameNow(index, path, 0);
        return chainOn(index, head, unique([path, name]), tokens, pending);
      });
      return oldestFirst(chain ?? fit(pending.filter(touches([path])), tokens));
    },

    recent,

    async known(ids, at = "HEAD") {
      const kept = (await privateJournal(context).entries()).map(({ id }) => id);
      const stored = (await withIndex(context, at, (index) => knownIds(index, ids))) ?? [];
      return ids.filter((id) => stored.includes(id) || kept.includes(id));
    },

    async recall({ at = "HEAD", files = [], text = "" }) {
      const chain = await withIndex(context, at, async (index, head) => {
        const paths = unique([...files, ...(text ? filesNamedIn(text, await repository.listFiles(head)) : [])]);
        if (paths.length > 0) return chainOn(index, head, paths, PROMPT_TOKENS, await journaled());
        const latest = await markStale(latestDecisions(index, LATEST_FOR_A_PROMPT), head);
        return fit(
          withPending(latest, await journaled()).filter(({ stale }) => !stale),
          PROMPT_TOKENS,
        );
      });
      if (!chain?.decisions.length) return "";
      // The newest decision is kept whatever its size, so a prompt needs a limit of its own.
      const decisions = oldestFirst(chain).decisions.map((one) => renderDecision(one).slice(0, 4 * PROMPT_TOKENS));
      return renderPrompt(template, {
        decisions: untrusted("recorded decisions", decisions.join("\n\n")),
        truncated: chain.truncated ? " Older ones are left out; `git log` shows them as trailers." : "",
      });
    },

    async dismissals(files, at = "HEAD") {
      const kept = await decisionsIn(privateJournal(context));
      const found = await withIndex(context, at, (index) => [
        ...decisionsOn(index, files),
        ...kept.map((one) => ({
          ...one,
          files: one.files.map((file) => nameNow(index, file, Date.parse(one.date) / 1000)),
          superseded_by: supersedersOf(index, one.id),
        })),
      ]);
      return withPending(found ?? [], await journaled())
        .filter(touches(files))
        .flatMap(({ id, dismissed, files: [file = ""], intent, superseded_by }) =>
          dismissed && superseded_by.length === 0 ? [{ id, ...dismissed, file, intent }] : [],
        );
    },

    async backlogs(tokens) {
      const backlogs = await withIndex(context, "HEAD", async (index, head) => {
        const all = await markStale(latestDecisions(index, Infinity), head);
        const rollups = rollupsIn(index);
        const pairs = all.filter(({ stale }) => !stale).flatMap((one) => one.files.map((file) => ({ file, one })));
        return [...Map.groupBy(pairs, ({ file }) => file)].flatMap(([file, group]) => {
          const chain = group.map(({ one }) => one);
          if (chain.reduce((sum, one) => sum + tokensOf(one), 0) <= tokens) return [];
          if (!fitWithRollups(chain, rollups.filter(touches([file])), tokens).truncated) return [];
          // Half of the budget stays as originals; the rest is for the rollup, and for decisions to come.
          const decisions = chain.slice(fit(chain, tokens / 2).decisions.length).reverse();
          return decisions.length > 0 ? [{ file, decisions }] : [];
        });
      });
      return backlogs ?? [];
    },
  };
}

/** The files whose path, or whose name alone, stands in the text as a word. */
export function filesNamedIn(text: string, files: string[]): string[] {
  const words = new Set(text.split(/[\s`'"()<>,:;*#]+/).map((word) => word.replace(/^\.\/|[.!?]+$/g, "")));
  const isNamed = (name: string): boolean =>
    /[./]/.test(name) && (name.includes(" ") ? text.includes(name) : words.has(name));
  return files.filter((file) => isNamed(file) || isNamed(basename(file)));
}

/** What waits in the journal counts at once: it joins the chain, and marks the decisions that it supersedes. */
function withPending(stored: Recalled[], pending: Recalled[], belongs = (_: Recalled) => true): Recalled[] {
  const replaces = (one: Recalled): boolean => stored.some(({ id }) => one.supersedes.includes(id));
  return uniqueById([...pending.filter((one) => belongs(one) || replaces(one)), ...stored]).map((one) => {
    const later = pending.filter(({ supersedes }) => supersedes.includes(one.id)).map(({ id }) => id);
    return { ...one, superseded_by: unique([...one.superseded_by, ...later]) };
  });
}

function oldestFirst({ decisions, truncated }: Chain): Chain {
  return { decisions: decisions.toReversed(), truncated };
}

/** Newest first. */
async function decisionsIn(journal: PendingDecisions): Promise<Recalled[]> {
  const entries = (await journal.entries()).reverse();
  return entries.flatMap((entry) => (entry.kind === "decision" ? [unmarked(entry.decision, "pending")] : []));
}

/** The commits that wrote a line. It is counted in the file as it is on disk, which blame maps to its last commit. */
async function commitsOfLine({ repository }: Context, path: string, line: number): Promise<Set<string>> {
  const blame = await repository.tryGit(["blame", "--porcelain", "--no-textconv", `-L${line},${line}`, "--", path]);
  if (blame.status !== 0) {
    const cause = excerpt(blame.stderr.replace(/^fatal: /, ""), 200);
    throw new LarchError(
      "NO_SUCH_LINE",
      `Cannot follow line ${line}: ${cause}.`,
      "Check the line, or ask about the whole file.",
    );
  }
  const [commit = "", then] = blame.stdout.split(" ", 2);
  if (/^0+$/.test(commit)) return new Set();
  const name = /^filename ([^"\n].*)$/m.exec(blame.stdout)?.[1] ?? path;
  const log = await repository.git([
    "log",
    "--no-show-signature",
    "--format=%H",
    "-s",
    `-L${then},${then}:${name}`,
    commit,
  ]);
  return new Set(log.split("\n"));
}
