import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  CONFIDENCES,
  checkDecisionText,
  createDecision,
  findGitHooks,
  parseRejected,
  pathInRepository,
} from "larch/internal";
import { defineCommand, LarchError, type Memory } from "larch/plugin";

export default defineCommand({
  name: "decide",
  description: "Record a decision, to be stored with your next commit",
  args: {
    intent: { type: "positional", required: true, description: "What you decided, and what for" },
    constraint: {
      type: "string",
      multiple: true,
      valueHint: "TEXT",
      description: "A rule that later changes must keep",
    },
    rejected: {
      type: "string",
      multiple: true,
      valueHint: "X | why",
      description: "An alternative that you ruled out",
    },
    supersedes: { type: "string", multiple: true, valueHint: "ID", description: "A decision that this one replaces" },
    file: {
      type: "string",
      multiple: true,
      valueHint: "PATH",
      description: "What it is about; by default the commit's files",
    },
    confidence: { type: "enum", options: [...CONFIDENCES], default: "medium", description: "How sure you are" },
  },

  async run(host, args) {
    checkDecisionText("The intent", [args.intent]);
    checkDecisionText("--constraint", args.constraint);
    checkDecisionText("--rejected", args.rejected);
    const rejected = args.rejected.map(parseRejected);
    checkDecisionText(
      "The alternative before the bar of --rejected",
      rejected.map((item) => item.alternative),
    );
    const [repository, memory] = [await host.repository(), await host.memory()];
    const decision = createDecision({
      intent: args.intent,
      constraints: args.constraint,
      rejected,
      supersedes: await knownIds(memory, args.supersedes),
      files: args.file.map((typed) => pathInRepository(repository.root, host.cwd, typed)),
      confidence: args.confidence,
    });

    for (const file of decision.files.filter((path) => !existsSync(join(repository.root, path)))) {
      host.warn(`${file} does not exist, and a decision is recalled only for the files that it names.`);
    }
    if ((await memory.known([decision.id])).length > 0) {
      const message = `The history already holds this decision, as ${decision.id}.`;
      return { outcome: "recorded", message, hint: `To state it anew, add --supersedes ${decision.id}.`, decision };
    }
    await memory.journal.add({ kind: "decision", decision });
    const { installed } = await findGitHooks(repository);
    const message = `Recorded ${decision.id}. It waits for your next commit.`;
    const hint = installed
      ? undefined
      : "No git hook stores it yet: run `larch init --hooks` now, or `larch consolidate` after the commit.";
    return { outcome: "recorded", message, hint, decision };
  },
});

/** A mistyped id would leave the old decision standing, and nobody would notice. */
async function knownIds(memory: Memory, typed: string[]): Promise<string[]> {
  const ids = typed.flatMap((text) =>
    text
      .trim()
      .toLowerCase()
      .split(/[\s,]+/),
  );
  if (ids.length === 0) return [];
  const known = [...(await memory.known(ids)), ...(await memory.journal.entries()).map(({ id }) => id)];
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown === undefined) return ids;
  throw new LarchError(
    "UNKNOWN_DECISION",
    `No decision on this branch has the id "${unknown}".`,
    "`larch why FILE` and `larch recent` show the ids.",
  );
}
