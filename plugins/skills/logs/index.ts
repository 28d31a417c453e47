import { setTimeout as sleep } from "node:timers/promises";
import { createDescriber, printable, RUN_ARGUMENT } from "larch/internal";
import { defineCommand, plural, type StoredEvent } from "larch/plugin";

const POLL_MS = 200;

export default defineCommand({
  name: "logs",
  description: "Show a run's steps, and what each agent did, tool call by tool call",
  args: {
    run: RUN_ARGUMENT,
    follow: { type: "boolean", alias: "f", description: "Keep showing until the run parks or ends" },
  },

  async run(host, args) {
    const [{ id }, store] = await Promise.all([host.findRun(args.run), host.store()]);
    const describe = createDescriber();
    const events: StoredEvent[] = [];
    for (let after = 0; ; await sleep(POLL_MS, undefined, { signal: host.signal })) {
      // The state is read first, so that the last events of a run that ends now are not missed.
      const record = await store.get(id);
      const batch = await store.events(id, { after });
      after = batch.at(-1)?.id ?? after;
      if (host.json) for (const event of batch) events.push(event);
      else process.stdout.write(batch.map((event) => render(event, describe(event))).join(""));
      if (args.follow && (record?.state === "running" || record?.state === "queued")) continue;
      const display = record?.envelope ? `${record.state}: ${record.envelope.message}` : record?.state;
      return {
        outcome: "shown",
        run: id,
        message: `${plural(events.length, "event")}.`,
        display,
        state: record?.state,
        events,
      };
    }
  },
});

function render(event: StoredEvent, text?: string): string {
  return text === undefined ? "" : `${new Date(event.at).toTimeString().slice(0, 8)} ${printable(text)}\n`;
}
