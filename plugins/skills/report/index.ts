import { join, resolve } from "node:path";
import { RUN_ARGUMENT, savePage, writeAtomically } from "larch/internal";
import { defineCommand } from "larch/plugin";
import { readChange } from "./change.ts";
import { renderReport } from "./page.ts";

export default defineCommand({
  name: "report",
  description: "Write a run's timeline, cost, findings, refused writes and diff as one HTML page",
  args: {
    run: RUN_ARGUMENT,
    out: { type: "string", valueHint: "FILE", description: "Where to write it; by default in larch's state folder" },
  },

  async run(host, args) {
    const [store, record] = await Promise.all([host.store(), host.findRun(args.run)]);
    const [steps, events] = await Promise.all([
      store.steps(record.id),
      store.events(record.id, { types: ["session", "call_start", "call_end", "panel", "refusal", "fact"] }),
    ]);
    const page = renderReport({ record, steps, events, change: await readChange(host, record, steps) });
    const path =
      args.out === undefined ? join(host.dirs.state, "reports", `${record.id}.html`) : resolve(host.cwd, args.out);
    await (args.out === undefined ? writeAtomically : savePage)(path, page);
    return { outcome: "reported", message: `Wrote ${path}`, display: path, run: record.id, path };
  },
});
