import { RUN_ARGUMENT, runAtHand, runsHere } from "larch/internal";
import { defineCommand, plural } from "larch/plugin";
import { progressOf, renderProgress } from "./progress.ts";
import { markSeen, renderUnseen, unseenFindings } from "./security.ts";

export default defineCommand({
  name: "status",
  description: "Show where a run is: its step, the agents at work, the cost so far and what it waits for",
  args: {
    run: RUN_ARGUMENT,
    seen: { type: "boolean", description: "Mark the withheld security findings that are shown as seen" },
  },

  async run(host, args) {
    const store = await host.store();
    const records = args.run === undefined ? await runsHere(host) : [await host.findRun(args.run)];
    const record = args.run === undefined ? runAtHand(records) : records[0];
    if (!record) return { outcome: "none", message: "There is no run here yet.", security_findings: [] };

    const progress = await progressOf(store, record);
    const unseen = await unseenFindings(host, records);
    if (args.seen) await markSeen(host, unseen);
    const others = records.filter((other) => other !== record && other.state === "running").length;
    const sections = [
      renderProgress(progress),
      others > 0 && `${plural(others, "more run")} going on: see \`larch runs\`.`,
      renderUnseen(unseen, args.seen),
    ];
    const { command, ...fields } = progress;
    return {
      outcome: "shown",
      message: `Run ${record.id} is ${record.state}.`,
      display: sections.filter(Boolean).join("\n\n"),
      ...fields,
      run_command: command,
      parked_at: record.parkedAt ?? null,
      security_findings: args.seen ? [] : unseen,
    };
  },
});
