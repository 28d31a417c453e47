import { defineCommand, plural, renderTable } from "larch/plugin";
import { type Check, checkConfig, checkGit, checkNames, checkRepository, checkVendors } from "./checks.ts";
import { checkSandbox } from "./self-test.ts";
import { checkStore, mendStore } from "./store.ts";

const LABELS = { ok: "ok", note: "--", problem: "FAIL" };

export default defineCommand({
  name: "doctor",
  description:
    "Check git, the configuration, the run store, the sandbox and each vendor, and say how to mend what is wrong",
  args: {
    checks: {
      type: "boolean",
      description: "Also run setup, the checks and the commit hooks in the sandbox, with no agent",
    },
    live: { type: "boolean", description: "Also make one small real call to each vendor, which costs money" },
    "repair-store": { type: "boolean", description: "Set a damaged run store aside, and keep what can be read" },
  },

  async run(host, args) {
    if (args["repair-store"]) return mendStore(host);
    const examinations = [checkGit, checkRepository, checkConfig, checkNames, checkSandbox, checkStore, checkVendors];
    const checks = (await Promise.all(examinations.map((examine) => examine(host)))).flat();
    const tried = args.checks ? await (await import("./trials.ts")).checkTrials(host) : undefined;
    checks.push(...(tried?.checks ?? []));
    const live = args.live ? await (await import("./live.ts")).checkLive(host, checks) : undefined;
    checks.push(...(live?.checks ?? []));
    const problems = checks.filter((check) => check.status === "problem");
    const names = [...new Set(problems.map((check) => check.name))];
    const message = problems.length ? `${plural(problems.length, "problem")}: ${names.join(", ")}.` : "larch is ready.";
    const report = {
      message,
      checks,
      ...(tried && { trials: tried.trials }),
      ...(live && { usage: live.usage }),
      version: host.version,
      display: `${render(checks)}\n\n${message}`,
    };
    if (problems.length === 0) return { outcome: "healthy", ...report };
    const ending = names.includes("config") ? { outcome: "failed", exit: 2 } : { outcome: "refused", exit: 3 };
    return { ...ending, error_code: "UNHEALTHY", hint: problems[0]?.hint, ...report };
  },
});

function render(checks: Check[]): string {
  return renderTable(
    checks.flatMap(({ name, status, detail, hint }) => [
      [LABELS[status], name, detail],
      ...(hint ? [["", "", hint]] : []),
    ]),
  );
}
