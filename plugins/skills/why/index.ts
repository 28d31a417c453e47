import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { MAX_TOKENS, parseCount, pathInRepository, presentChain, TOKENS_FLAG } from "larch/internal";
import { defineCommand, usageError } from "larch/plugin";

/** `:12`, a compiler's `:12:5`, or GitHub's `#L12`. */
const WITH_LINE = /^(.+?)(?::(-?\d+)(?::\d+)?:?|#L(\d+))$/is;
const WITH_RANGE = /(?::|#L)\d+[-,]L?\d+$/i;

export default defineCommand({
  name: "why",
  description: "Show the decisions behind a file, a folder or a line, oldest first",
  args: {
    file: { type: "positional", required: true, description: "FILE, FOLDER or FILE:LINE" },
    tokens: TOKENS_FLAG,
  },

  async run(host, args) {
    if (!args.file.trim()) throw usageError("FILE is empty.", "Name a file, or see `larch recent`.");
    const tokens = parseCount("--tokens", args.tokens, MAX_TOKENS);
    const [{ root }, memory] = await Promise.all([host.repository(), host.memory()]);
    const suffixed = existsSync(resolve(host.cwd, args.file)) ? "" : args.file.trim();
    if (WITH_RANGE.test(suffixed)) throw usageError("why follows one line, not a range.", "Give FILE:LINE, or FILE.");
    const parts = WITH_LINE.exec(suffixed);
    const path = pathInRepository(root, host.cwd, parts?.[1] ?? args.file);
    const line = parts ? parseCount("The line", parts[2] ?? parts[3] ?? "", 2 ** 31 - 1) : undefined;

    const chain = await memory.why({ path, line, tokens });
    const about = `on ${path || "this repository"}${line ? `:${line}` : ""}`;
    const isTypo = chain.decisions.length === 0 && !existsSync(join(root, path));
    return presentChain(chain, isTypo ? `${about}, and there is no such file` : about);
  },
});
