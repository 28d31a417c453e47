// An outside plugin that runs a command, and stands still after each write to its journal until the recorder has looked.
import { existsSync, writeFileSync } from "node:fs";
import { defineCommand } from "larch/plugin";

export default defineCommand({
  name: "cut",
  description: "Stand still after each write to the journal",
  args: { flag: { type: "positional" }, argv: { type: "positional", multiple: true } },
  async run(host, { flag, argv }) {
    const store = await host.store();
    const watched = (lease) => ({
      ...lease,
      async writeStep(key, step, events) {
        await lease.writeStep(key, step, events);
        writeFileSync(flag, `${key}${step.uncaptured ? " (replied)" : step.progress ? " (under way)" : ""}`);
        while (existsSync(flag)) Bun.sleepSync(10);
      },
    });
    const create = async (record) => watched(await store.create(record));
    const { envelope, exit } = await host.derive({ store: { ...store, create } }).invoke(argv);
    return { ...envelope, exit };
  },
});
