import { MAX_TOKENS, parseCount, presentChain, TOKENS_FLAG } from "larch/internal";
import { defineCommand } from "larch/plugin";

const MAX_COUNT = 1_000_000;

export default defineCommand({
  name: "recent",
  description: "Show the latest decisions, newest first",
  args: {
    count: { type: "positional", required: false, default: "10", description: "How many" },
    tokens: TOKENS_FLAG,
  },

  async run(host, args) {
    const count = parseCount("The count", args.count, MAX_COUNT);
    const tokens = parseCount("--tokens", args.tokens, MAX_TOKENS);
    return presentChain(await (await host.memory()).recent({ count, tokens }), "on this branch");
  },
});
