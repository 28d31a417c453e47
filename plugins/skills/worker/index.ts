import { openQueue, parseJobs, RUN_FLAGS, renderCost } from "larch/internal";
import { defineCommand, plural } from "larch/plugin";

export default defineCommand({
  name: "worker",
  description: "Implement the issues in this repository's queue, with this machine's clone and logins",
  args: {
    jobs: { type: "string", valueHint: "N", default: "1", description: "How many runs go on at once" },
    "until-empty": { type: "boolean", description: "Stop once no run is going on or ready to start" },
    "no-sandbox": RUN_FLAGS["no-sandbox"],
  },

  async run(host, args) {
    const jobs = parseJobs(args.jobs);
    const sandbox = !args["no-sandbox"];
    const queue = await openQueue(host);
    // A machine that could finish no run must take none.
    await (await host.repository()).head();
    await Promise.all([
      host.forge().then((forge) => forge.info()),
      ...["coder", "reviewer", "voter"].map((role) => host.vendorsFor(role)),
      sandbox && host.sandbox(),
    ]);

    const { runs, usage } = await queue.work({ jobs, sandbox, untilEmpty: args["until-empty"] });
    const left = (await queue.list()).filter(({ state }) => ["blocked", "waiting", "stalled"].includes(state)).length;
    return {
      outcome: host.signal.aborted ? "drained" : "emptied",
      message: `Worked on ${plural(runs.length, "run")}, for ${renderCost(usage)}.`,
      hint: left > 0 ? `${plural(left, "issue")} in the queue cannot go on yet: see \`larch queue list\`.` : undefined,
      usage,
      runs,
    };
  },
});
