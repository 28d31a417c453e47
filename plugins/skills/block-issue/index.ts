import { cycleThrough, findOpenIssue, renderIssueReference } from "larch/internal";
import { defineCommand, refusal } from "larch/plugin";

export default defineCommand({
  name: "block-issue",
  description: "Mark one issue as blocked by another",
  args: {
    issue: { type: "positional", required: true, description: "The issue that has to wait" },
    blocker: { type: "positional", required: true, description: "The issue that it waits for" },
  },

  async run(host, args) {
    const forge = await host.forge();
    const [issue, blocker] = await Promise.all([findOpenIssue(forge, args.issue), findOpenIssue(forge, args.blocker)]);
    const [one, other] = [issue, blocker].map((end) => renderIssueReference(end, forge.slug));
    const fields = { issue: issue.number, blocked_by: blocker.number };
    const { issues } = forge.at(issue.slug);

    if ((await issues.dependencies(issue.number, "blocked_by"))?.some(({ id }) => id === blocker.id)) {
      return { outcome: "unchanged", message: `${one} is already blocked by ${other}.`, ...fields };
    }
    const cycle = await cycleThrough(forge, issue, blocker);
    if (cycle) {
      const hint = "Check the order: the issue that waits comes first. Or remove one of the other dependencies.";
      throw refusal("DEPENDENCY_CYCLE", `That would make a cycle: ${cycle}.`, hint);
    }
    await issues.addBlocker(issue.number, blocker);
    return { outcome: "blocked", message: `${one} is now blocked by ${other}.`, ...fields };
  },
});
