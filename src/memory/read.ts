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
const OLDER = "Older ones are left out; `git log` shows them as trailers.";

type Reader = Pick<Memory, "why" | "recent" | "known" | "recall" | "recallAround" | "dismissals" | "backlogs">;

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

  const forPrompt = async (at: string, files: string[], text: string, pending: Recalled[]): Promise<Chain> => {
    const chain = await withIndex(context, at, async (index, head) => {
      const paths = unique([...files, ...(text ? filesNamedIn(text, await repository.listFiles(head)) : [])]);
      if (paths.length > 0) return chainOn(index, head, paths, PROMPT_TOKENS, pending);
      const latest = await markStale(latestDecisions(index, LATEST_FOR_A_PROMPT), head);
      return fit(
        withPending(latest, pending).filter(({ stale }) => !stale),
        PROMPT_TOKENS,
      );
    });
    return oldestFirst(chain ?? { decisions: [], truncated: false });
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
      const chain = await forPrompt(at, files, text, await journaled());
      if (chain.decisions.length === 0) return "";
      return renderPrompt(template, {
        decisions: untrusted("recorded decisions", renderForPrompt(chain.decisions)),
        truncated: chain.truncated ? ` ${OLDER}` : "",
      });
    },

    async recallAround({ base, head, files }) {
      const { decisions } = await forPrompt(head, files, "", await journaled());
      // Most histories record nothing, and the index then need not be moved to the base.
      if (decisions.length === 0) return { before: "", since: "" };
      const before = await forPrompt(base, files, "", []);
      const ids = decisions.flatMap(({ id, superseded_by }) => [id, ...superseded_by]);
      const old = new Set(await withIndex(context, base, (index) => knownIds(index, ids)));
      // Those of a file that has been renamed since are not found under its new name at the base.
      const renamed = decisions
        .filter(({ id }) => old.has(id) && !before.decisions.some((one) => one.id === id))
        .map((one) => ({ ...one, superseded_by: one.superseded_by.filter((id) => old.has(id)) }));
      const earlier = renderForPrompt([...renamed, ...before.decisions]);
      return {
        before: before.truncated ? `${OLDER}\n\n${earlier}` : earlier,
        since: renderForPrompt(decisions.filter(({ id, kind }) => kind !== "rollup" && !old.has(id))),
      };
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

/** The newest decision is kept whatever its size, so a prompt needs a limit of its own. */
function renderForPrompt(decisions: Recalled[]): string {
  return decisions.map((one) => renderDecision(one).slice(0, 4 * PROMPT_TOKENS)).join("\n\n");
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
