import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import {
  MAX_TOKENS,
  parseCount,
  pastCommits,
  pathInRepository,
  presentChain,
  renderPastCommit,
  TOKENS_FLAG,
  unmergedDecisions,
} from "larch/internal";
import { defineCommand, usageError } from "larch/plugin";

/** `:12`, a compiler's `:12:5`, or GitHub's `#L12`. */
const WITH_LINE = /^(.+?)(?::(-?\d+)(?::\d+)?:?|#L(\d+))$/is;
const WITH_RANGE = /(?::|#L)\d+[-,]L?\d+$/i;

export default defineCommand({
  name: "why",
  description: "Show the decisions behind a file, a folder or a line, oldest first, or else the commits",
  args: {
    file: { type: "positional", required: true, description: "FILE, FOLDER or FILE:LINE" },
    tokens: TOKENS_FLAG,
  },

  async run(host, args) {
    if (!args.file.trim()) throw usageError("FILE is empty.", "Name a file, or see `larch recent`.");
    const tokens = parseCount("--tokens", args.tokens, MAX_TOKENS);
    const [repository, memory] = await Promise.all([host.repository(), host.memory()]);
    const { root } = repository;
    const suffixed = existsSync(resolve(host.cwd, args.file)) ? "" : args.file.trim();
    if (WITH_RANGE.test(suffixed)) throw usageError("why follows one line, not a range.", "Give FILE:LINE, or FILE.");
    const parts = WITH_LINE.exec(suffixed);
    const path = pathInRepository(root, host.cwd, parts?.[1] ?? args.file);
    const line = parts ? parseCount("The line", parts[2] ?? parts[3] ?? "", 2 ** 31 - 1) : undefined;

    const [chain, elsewhere] = await Promise.all([
      memory.why({ path, line, tokens }),
      unmergedDecisions(repository, path),
    ]);
    const about = `on ${path || "this repository"}${line ? `:${line}` : ""}`;
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    const query = { path, line, tokens, isFolder: stats?.isDirectory() === true };
    const past = chain.decisions.length === 0 ? await pastCommits(repository, query) : undefined;
    const history = past?.history ?? [];
    // A branch that was squashed into HEAD still looks unmerged to git.
    const merged = elsewhere.length > 0 ? await memory.known(elsewhere.map(({ id }) => id)) : [];
    const unmerged = elsewhere.filter(({ id }) => !merged.includes(id));

    const shown = presentChain(chain, past && !stats ? `${about}, and there is no such file` : about);
    const sections = [shown.display, past && renderHistory(past), renderUnmerged(unmerged)];
    const display = sections.filter(Boolean).join("\n\n");
    return { ...shown, display, history, history_truncated: past?.truncated ?? false, unmerged };
  },
});

function renderHistory({ history, truncated }: Awaited<ReturnType<typeof pastCommits>>): string {
  if (history.length === 0) return "";
  const heading = `History, from commit messages, oldest first${truncated ? " (`git log` has the older ones)" : ""}:`;
  return [heading, ...history.map(renderPastCommit)].join("\n\n");
}

function renderUnmerged(decisions: Awaited<ReturnType<typeof unmergedDecisions>>): string {
  if (decisions.length === 0) return "";
  const lines = decisions.map(({ id, intent, branch }) => `${id}  [${branch}] ${intent}`);
  return ["Waiting on branches that are not merged:", ...lines].join("\n");
}
