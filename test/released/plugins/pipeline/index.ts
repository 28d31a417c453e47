// A skill that calls each released method of Run.
import {
  defineSkill,
  type IssueOutcome,
  PANEL_FLAGS,
  type ReviewOutcome,
  type Run,
  redact,
  renderPrompt,
  type Tree,
  untrusted,
  usageError,
} from "larch/plugin";
import * as v from "valibot";

const Reply = v.object({ answer: v.string() });
const LENS = { name: "values", brief: "Look for wrong values." };

export default defineSkill({
  name: "pipeline",
  description: "Change a value, and have the change judged",
  revision: 1,
  background: false,
  args: { words: { type: "positional", multiple: true }, panel: PANEL_FLAGS.panel },

  prepare(_, { words, panel }) {
    if (words.length === 0) throw usageError("There is no task.", "Give one.");
    return { task: words.join(" "), panel };
  },
  title: ({ task }) => task,
  paused: async (_, record) => `Paused ${record.id}.`,
  fetch: async () => undefined,

  async run(run, { task, panel }) {
    const asked = await ask(run.scope("ask"), task);
    const tree = await run.worktree("pipeline");
    const built = await build(run, tree, task);

    const documents = [{ name: "src/app.js", text: "export const a = 2;\n" }];
    const held = await run.panel("panel", {
      kind: "change",
      instructions: task,
      documents,
      tree,
      reviewers: [LENS],
      size: panel,
    });
    const motions = [{ id: "F1", title: "Keep it", text: "The value is right." }];
    const { tallies } = await run.vote("vote", { briefing: task, lenses: [LENS], motions });
    const review = await run.skill<ReviewOutcome>("review", { tree, panel });
    const { issues }: IssueOutcome = await run.skill(
      "issue",
      { drafts: [{ title: task, body: "" }], dedup: false },
      { as: "file" },
    );

    const choice: "yes" | "no" = await run.gate("keep", { question: "Keep it?", choices: ["yes", "no"] });
    const { note } = await run.consult("why", { question: "Why?", choices: ["say"], withNote: ["say"] });
    await run.stall("rest", { class: "gate", code: "RESTING", cause: "It rests." });
    await run.wait(1, "a moment");
    await run.step("log", () => run.record({ type: "notice", level: "info", text: `Ending ${run.id}.` }));
    await run.discard(tree, { branch: choice === "no" });
    const verdicts = [held.findings[0]?.verdict, tallies[0]?.verdict, review.findings[0]?.verdict];
    const { usd } = run.usage();
    return {
      outcome: "piped",
      ...asked,
      ...built,
      verdicts,
      filed: issues[0].status,
      note,
      usd,
      sandbox: run.options.sandbox,
    };
  },
});

async function ask(run: Run, task: string) {
  const tree = await run.snapshot("checkout");
  const prompt = renderPrompt("Say {{task}}", { task: untrusted("task", task) });
  const { answer } = await run.agent("first", { role: "reader", tree, prompt, reply: Reply, options: { loud: false } });
  const second = await run.call("second", {
    role: "reader",
    vendor: "wrapped",
    prompt: task,
    reply: Reply,
    check: ({ answer }) => (answer ? [] : ["Say more."]),
  });
  run.report({ vendor: second.vendor });
  return { answers: [answer.trim(), second.reply.answer.trim()] };
}

async function build(run: Run, tree: Tree, task: string) {
  await run.setUp(tree);
  const { reply, commit } = await run.change("write", { role: "coder", tree, prompt: task, required: true });
  const verified = await run.verify("verify", tree, task, { also: ["grep -q 2 src/app.js"] });
  const checked = await run.checks("checks", tree, ["false"]);
  const shown: string = await run.step(
    "show",
    async () => (await run.exec(tree, { argv: ["cat", "src/app.js"] }, "read")).stdout,
  );
  const empty = await run.commit("nothing", tree, redact("Change nothing"));
  const before = await run.step("before", () => ({ head: tree.head, checkpoint: tree.checkpoint }));
  await run.reset("reset", tree, before);
  const passed = [...verified, ...checked].map((check) => check.passed);
  return { summary: reply.summary, commit, passed, shown, empty: empty.status };
}
