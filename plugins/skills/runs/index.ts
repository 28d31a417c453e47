import { parseCount, renderCost, renderDuration, runsHere, sumUsage } from "larch/internal";
import { defineCommand, renderTable } from "larch/plugin";

export default defineCommand({
  name: "runs",
  description: "List this repository's runs, newest first",
  args: {
    all: { type: "boolean", description: "Those of every repository" },
    limit: { type: "string", valueHint: "N", description: "Only the newest N" },
  },

  async run(host, args) {
    const limit = args.limit === undefined ? undefined : parseCount("--limit", args.limit, 1_000_000);
    const store = await host.store();
    const records = await (args.all ? store.list({ limit }) : runsHere(host, limit));
    const runs = [];
    for (const { id, command, state, title, folder, createdAt, envelope } of records) {
      const events = envelope ? [] : await store.events(id, { types: ["call_end"] });
      const usage =
        envelope?.usage ?? sumUsage(events.flatMap((event) => (event.type === "call_end" ? [event.usage] : [])));
      const started = new Date(createdAt).toISOString();
      runs.push({ run: id, command, state, outcome: envelope?.outcome ?? null, title, folder, started, usage });
    }
    const rows = runs.map(({ run, command, state, started, usage, title }) => [
      run,
      command,
      state,
      `${renderDuration(Date.now() - Date.parse(started))} ago`,
      renderCost(usage),
      title,
    ]);
    const display =
      runs.length > 0
        ? renderTable([["RUN", "COMMAND", "STATE", "STARTED", "COST", "TITLE"], ...rows])
        : "No runs yet.";
    return { outcome: "listed", message: `${runs.length} listed.`, display, runs };
  },
});
