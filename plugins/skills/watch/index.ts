import {
  fetchBase,
  findRoute,
  printable,
  queueUrl,
  renderCost,
  renderTable,
  type Watched,
  type WatchOptions,
  watchIssues,
} from "larch/internal";
import { defineCommand, type Host, plural, type Result, usageError } from "larch/plugin";
import { args, readOptions } from "./options.ts";
import { install, uninstall } from "./service.ts";

export default defineCommand({
  name: "watch",
  description: "Take each issue with a label to its pull request or merge, and ask and listen on the forge",
  args,

  async run(host, given) {
    const options = readOptions(given);
    if (given.uninstall) return uninstall(host, options.label);
    await requireFit(host, options);
    if (given.install) return install(host, options.label, given);
    return report(host, await watchIssues(host, options));
  },
});

/** A machine that could finish no run must take no issue. */
async function requireFit(host: Host, { sandbox, base, budget }: WatchOptions): Promise<void> {
  await (await host.repository()).head();
  const { target } = await findRoute(await host.forge(), { merge: false, admin: false, draft: false, forked: false });
  if (base) await fetchBase({ target, base });
  if (!(await queueUrl(host))) {
    await Promise.all([
      ...["coder", "reviewer", "voter"].map((role) => host.vendorsFor(role)),
      sandbox && host.sandbox(),
    ]);
  } else if (budget !== undefined) {
    throw usageError("--budget does not reach a fleet's runs.", "Set `budget` in each worker's config.toml.");
  }
}

function report(host: Host, { isBusy, issues, merged, usage, held }: Watched): Result {
  if (isBusy && !host.signal.aborted) {
    return { outcome: "busy", message: "Another watcher on this machine has this repository and label.", issues };
  }
  const count = (state: string): number => issues.filter((issue) => issue.state === state).length;
  const rest = [
    count("waiting") > 0 && `${count("waiting")} waiting for a person`,
    count("held") > 0 && `${count("held")} held back`,
    count("passed_over") > 0 && `${count("passed_over")} passed over`,
    count("running") > 0 && `${count("running")} ${host.signal.aborted ? "to go on at the next start" : "under way"}`,
  ].filter(Boolean);
  const message =
    `${[`${plural(merged, "issue")} merged`, ...rest].join(", ")}, for ${renderCost(usage)}. ${held ?? ""}`.trim();
  const rows = issues.map(({ issue, state, detail }) => [`#${issue}`, state, printable(detail)]);
  const display = `${renderTable(rows)}\n${message}`.trim();
  return { outcome: host.signal.aborted ? "stopped" : "idle", message, display, usage, merged, issues };
}
