import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RUN_LOGS, redactionFailed } from "larch/internal";
import { defineSkill, type Run, redact, type Tree, usageError } from "larch/plugin";
import { composeFiles, scrubFiles } from "./files.ts";

export default defineSkill({
  name: "run-log",
  description: "Commit this run's log to its branch, where `run_logs` is on. Other skills call it",
  keeps: [],

  prepare(): { tree: Tree } {
    throw usageError("run-log is a step of other commands.", "Set `run_logs = true` in config.toml.");
  },

  async run(run, { tree }) {
    const skipped = { outcome: "skipped" };
    if (!(await run.step("wanted", async () => (await run.config()).run_logs))) return skipped;
    const before = await run.step("before", () => ({ head: tree.head, checkpoint: tree.checkpoint }));
    const path = await run.step("write", () => write(run, tree), { tree });
    if (!path) return skipped;

    const result = await run.commit("commit", tree, redact(`Add the log of larch run ${run.id}`));
    if (result.status === "committed") return { outcome: "logged", path, commit: result.commit };
    // The change is good without its log, so the run goes on from where it was.
    await run.reset("undo", tree, before);
    await run.step("explain", async () => {
      const problems = result.status === "refused" ? result.problems : [];
      const causes = problems.map(({ message }) => message).join(" ");
      if (problems.some(({ gate }) => gate === "secret")) throw redactionFailed(causes.replace(/\.$/, ""));
      if (causes) run.warn(`The run log was not committed. ${causes}`);
      else if (!(await (await run.repository()).readFile(before.head, join(path, "manifest.json")))) {
        run.warn(`The run log was not committed, as git ignores ${RUN_LOGS}.`);
      }
    });
    return skipped;
  },
});

/** Gives the log's path in the tree, or null where it cannot be written. */
async function write(run: Run, tree: Tree): Promise<string | null> {
  if (tree.checkpoint !== tree.head) {
    run.warn("The run log was not written, as its commit would take uncommitted work with it.");
    return null;
  }
  const [store, record] = await Promise.all([run.store(), run.findRun(run.id)]);
  const events = await store.events(run.id, { types: ["session", "call_end", "panel", "fact"] });
  const results = [...(await store.steps(run.id)).values()].map(({ value }) => value);
  const { texts, secrets } = scrubFiles(composeFiles(record, events, results, run.version));
  if (secrets.length > 0) {
    run.warn(`A secret (${secrets.join(", ")}) was masked in the run log. Agents have seen it, so rotate it.`);
  }

  // This runs outside the sandbox, in a tree that agents wrote.
  const parent = join(RUN_LOGS, record.command);
  for (const folder of [RUN_LOGS, parent]) {
    if (lstatSync(join(tree.path, folder), { throwIfNoEntry: false })?.isDirectory() !== false) continue;
    run.warn(`The run log was not written, as ${folder} is a symlink or a file.`);
    return null;
  }
  const path = join(parent, run.id);
  rmSync(join(tree.path, path), { recursive: true, force: true });
  mkdirSync(join(tree.path, path), { recursive: true });
  for (const [name, text] of texts) writeFileSync(join(tree.path, path, name), text, { flag: "wx" });
  return path;
}
