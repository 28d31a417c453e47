import { isResumable, RUN_ARGUMENT, runsHere } from "larch/internal";
import { defineCommand, type Host, refusal } from "larch/plugin";

export default defineCommand({
  name: "pause",
  description: "Park a run once the agents now at work have finished",
  args: {
    run: {
      ...RUN_ARGUMENT,
      description: "Its id, or the start of it; by default the newest one here that has not ended",
    },
  },

  async run(host, args) {
    const record = await host.findRun(args.run ?? (await newestUnfinished(host)));
    const { id, state } = record;
    const result = { outcome: "paused", run: id, hint: `Go on with: larch resume ${id}` };
    if (state === "running" || state === "queued") {
      await (await host.store()).requestPause(id);
      const when = state === "queued" ? "is paused" : "will pause once its current step has finished";
      return { ...result, message: `Run ${id} ${when}.` };
    }
    if (!isResumable(state)) throw refusal("RUN_FINISHED", `Run ${id} has ended.`, `See how: larch status ${id}`);
    const skill = await host.registry.command(record.command);
    const told = skill.kind === "skill" ? await skill.paused?.(host.derive({ cwd: record.folder }), record) : undefined;
    return { ...result, message: `Run ${id} is parked (${state}). ${told ?? ""}`.trim() };
  },
});

async function newestUnfinished(host: Host): Promise<string | undefined> {
  const records = await runsHere(host);
  return (records.find(({ state }) => state === "running") ?? records.find(({ state }) => isResumable(state)))?.id;
}
