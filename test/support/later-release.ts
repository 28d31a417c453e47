// larch as a later release might be: it has built in the skill `later` and the vendor `newer`.
import { defineSkill, defineVendor } from "larch/plugin";
import { runCli } from "../../src/cli/cli.ts";

const later = defineSkill({
  name: "later",
  description: "The built-in",
  args: { ask: { type: "boolean" } },
  async run(run, { ask }) {
    if (ask) await run.gate("go", { question: "Go?", choices: ["yes"] });
    return { outcome: "built-in" };
  },
});
const newer = defineVendor({
  name: "newer",
  probe: () => ({ status: "ready", payer: "the built-in" }),
  run: async () => ({ reply: {} }),
});

const commands = {
  later: ["The built-in", async () => ({ default: later })],
  runs: ["", () => import("../../plugins/skills/runs")],
  resume: ["", () => import("../../plugins/skills/resume")],
  doctor: ["", () => import("../../plugins/skills/doctor")],
  trust: ["", () => import("../../plugins/skills/trust")],
};
const vendors = {
  newer: async () => ({ default: newer }),
  claude: () => import("../../plugins/vendors/claude"),
  codex: () => import("../../plugins/vendors/codex"),
  cursor: () => import("../../plugins/vendors/cursor"),
  command: () => import("../../plugins/vendors/command"),
};
await runCli({ commands: { all: commands }, vendors }, "9.0.0", process.argv.slice(2));
