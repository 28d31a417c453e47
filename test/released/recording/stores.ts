// How a fleet's database and the other stored formats come about.
import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { finding, votes } from "../../support/agents.ts";
import { startPostgres } from "../../support/postgres.ts";
import { APP, decision, issueWorld, localWorld } from "../worlds.ts";
import { anonymous } from "./capture.ts";
import { dumpDatabase } from "./postgres.ts";
import { recorder } from "./recorder.ts";

const PLUGIN = `import { defineCommand } from "larch/plugin";
export default defineCommand({ name: "greet", description: "Greet", run: () => ({ outcome: "greeted" }) });
`;

export const STORES = {
  /** The worker dies in the review of #1, and #3 waits for its blocker, #2. */
  async fleet(binary: string, folder: string) {
    await using postgres = await startPostgres();
    using world = issueWorld(({ role }) => (role === "voter" ? kill() : undefined));
    const { url } = await postgres.createDatabase();
    world.env.LARCH_QUEUE_URL = url;
    const { larch, cut, kill } = recorder(binary, world);
    world.github.addDesigned();
    world.github.addDesigned({ blockedBy: [world.github.addIssue({ title: "Decide the value" })] });
    const { issues } = await larch(["queue", "add", "1", "3", "--merge", "--panel", "quick"]);
    await larch(["worker"], "killed");
    const sql = anonymous(world, dumpDatabase(url)).replaceAll(`${hostname()}:`, "worker:");
    writeFileSync(join(folder, "fleet.sql"), sql);
    return [await cut("the worker has died in review", { run: issues[0].run, folders: ["github"] })];
  },

  /** A repository that larch has been used in: each thing that it keeps there, or about it. */
  async "used-repository"(binary: string) {
    const hole = (title: string, file: string, quote: string) =>
      finding({ title, body: `${title}.`, file, quote, focus: "security", scope: "out" });
    let findings = [finding({ severity: "minor" }), hole("Anyone gets in", "src/helper.js", "export const help")];
    using world = localWorld(({ role, prompt }) => {
      if (role === "reviewer") return { reply: { findings } };
      if (role === "voter") return { reply: votes(prompt, "yes", "minor") };
    });
    world.configure("run_logs = true");
    const { larch, cut } = recorder(binary, world);
    const { run, branch } = await larch(["implement", "Add a line", "--panel", "quick"], "committed");
    world.git("merge", "-q", branch);
    await larch(["status", "--seen"]);

    findings = [hole("The token is guessable", APP, "export const a")];
    const later = await larch(["implement", "Add another", "--panel", "quick"], "committed");
    await larch(["dismiss", later.run, "F1", "It is no token"]);
    const { intent, constraints } = decision("Wait for the next commit");
    await larch(["decide", intent, "--constraint", constraints[0], "--file", APP]);
    world.write({ ".larch/plugins/greet/index.ts": PLUGIN });
    await larch(["trust"]);
    return [await cut("all is finished", { run })];
  },
};
