import { join, resolve } from "node:path";
import { RUN_ARGUMENT, savePage, writeAtomically } from "larch/internal";
import { defineCommand } from "larch/plugin";
import { followRun } from "./live-run.ts";
import { renderReport } from "./page.tsx";

export default defineCommand({
  name: "report",
  description: "Write a run's evidence, timeline, checks, findings, diff and cost as one HTML page",
  args: {
    run: RUN_ARGUMENT,
    out: { type: "string", valueHint: "FILE", description: "Where to write it; by default in larch's state folder" },
  },

  async run(host, args) {
    const record = await host.findRun(args.run);
    const { view, diff } = await followRun(host, record.id).read();
    const page = renderReport(view, diff);
    const path =
      args.out === undefined ? join(host.dirs.state, "reports", `${record.id}.html`) : resolve(host.cwd, args.out);
    await (args.out === undefined ? writeAtomically : savePage)(path, page);
    return { outcome: "reported", message: `Wrote ${path}`, display: path, run: record.id, path };
  },
});
