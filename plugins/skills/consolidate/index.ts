import { describeStored, hasScribe } from "larch/internal";
import { type Capture, defineSkill, excerpt, LarchError, renderPrompt, untrusted, WriterReply } from "larch/plugin";
import * as v from "valibot";
import template from "./prompts/consolidate.md" with { type: "text" };

const SECTION_CHARACTERS = 50_000;

export const Reply = v.pick(WriterReply, ["decisions"]);

export default defineSkill({
  name: "consolidate",
  description: "Store the decisions, edits and plans that wait in the journal on a commit, as the git hook does",
  keeps: ["read", "store"],
  background: true,
  args: { commit: { type: "positional", required: false, default: "HEAD", description: "The commit" } },

  async prepare(host, args) {
    const commit = await (await host.repository()).resolve(args.commit);
    if (commit) return { commit };
    throw new LarchError("UNKNOWN_REF", `${excerpt(args.commit, 80)} is not a commit.`, "Commit first, or name one.");
  },

  title: ({ commit }) => `Store the journal on ${commit.slice(0, 8)}`,

  async run(run, { commit }) {
    const memory = await run.memory();
    const capture = await run.step("read", () => memory.capture(commit));
    const isRaw = capture.entries.some(({ kind }) => kind !== "decision");
    const prompt = await run.step("prompt", async () => {
      if (!isRaw || !(await hasScribe(run))) return null;
      const recall = await memory.recall({ at: commit, files: capture.files });
      return renderPrompt(template, { material: renderMaterial(capture), recall });
    });
    const reply = prompt ? await run.agent("distil", { role: "scribe", prompt, reply: Reply }) : undefined;
    return describeStored(await run.step("store", () => memory.store(capture, reply?.decisions)));
  },
});

function renderMaterial({ message, files, entries }: Capture): string {
  const sections = {
    "commit message": [message],
    "files of the commit": files,
    "decisions that the person stated": entries.flatMap((entry) => {
      if (entry.kind !== "decision") return [];
      const { intent, constraints, rejected } = entry.decision;
      return [JSON.stringify({ intent, constraints, rejected })];
    }),
    "approved plans": entries.flatMap((entry) => (entry.kind === "plan" ? [entry.text] : [])),
    "remarks at edits": entries.flatMap((entry) => (entry.kind === "edit" ? [`${entry.file}: ${entry.reason}`] : [])),
  };
  return Object.entries(sections)
    .filter(([, lines]) => lines.length > 0)
    .map(([label, lines]) =>
      untrusted(label, [...new Set(lines)].join("\n").slice(0, SECTION_CHARACTERS).toWellFormed()),
    )
    .join("\n\n");
}
