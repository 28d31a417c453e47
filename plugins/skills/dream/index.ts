import { DECISION_LIMITS, hasScribe, MAX_TOKENS, parseCount, settleAll, TOKENS_FLAG } from "larch/internal";
import { defineSkill, LarchError, plural } from "larch/plugin";
import { summariseByModel, summarisePlainly } from "./summaries.ts";

/** Below it, a rollup's own heading would fill its half of the budget. */
const MIN_TOKENS = 200;

export default defineSkill({
  name: "dream",
  description: "Fold each file's oldest decisions into a rollup, so that its chain fits the budget; the originals stay",
  keeps: [],
  args: {
    tokens: TOKENS_FLAG,
    model: {
      type: "boolean",
      default: true,
      description: "Have a model write the rollups, where one is present",
      negativeDescription: "List the constraints instead, at no cost",
    },
  },

  async prepare(host, args) {
    await host.repository();
    const tokens = parseCount("--tokens", args.tokens, MAX_TOKENS, MIN_TOKENS);
    return { tokens, model: args.model };
  },

  title: () => "Fold old decisions into rollups",

  async run(run, { tokens, model }) {
    const memory = await run.memory();
    const backlogs = await run.step("find", () => memory.backlogs(tokens));
    if (backlogs.length === 0) {
      return { outcome: "none", message: `Each file's decisions fit ${tokens} tokens.`, rollups: [] };
    }

    const byModel = model && (await run.step("vendor", () => hasScribe(run)));
    // A quarter of the budget, at four characters a token.
    const characters = Math.min(tokens, DECISION_LIMITS.characters);
    const rollups = await settleAll(
      backlogs.map(async ({ file, decisions }, at) => ({
        file,
        summary: byModel
          ? await summariseByModel(run.scope(`rollup-${at + 1}`), decisions, characters)
          : summarisePlainly(decisions, characters),
        sources: decisions.map(({ id }) => id),
        date: decisions.at(-1)?.date ?? "",
      })),
    );

    await run.step("store", async () => {
      if (await memory.rollUp(rollups)) return;
      throw new LarchError("NOTE_UNREADABLE", "The note that holds the rollups is unreadable.", "Run `larch upgrade`.");
    });
    const folded = plural(new Set(rollups.flatMap(({ sources }) => sources)).size, "decision");
    const message = `Folded ${folded} into ${plural(rollups.length, "rollup")}${byModel ? "" : ", without a model"}.`;
    return { outcome: "folded", message, hint: "`larch why FILE --tokens 100000` shows the originals.", rollups };
  },
});
