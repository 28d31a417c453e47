import { CLOSING_LINE, closedIssue, defuse, fetchBase, normaliseText, readBlock, renderCost } from "larch/internal";
import { type Pull, type PullRequest, plural, type Run, redact, type Usage } from "larch/plugin";
import { evidenceSection } from "./evidence.ts";
import { messagesOf } from "./history.ts";
import type { ChangeSummary, Shipment } from "./shipment.ts";

const TEMPLATE = /^(?:(.*)\/)?pull_request_template(?:\.md|\.txt)?$/i;
const COMMITS = "## Commits\n";
const MAX_LISTED_COMMITS = 100;
const MAX_PLAN = 30_000;

/** The pull request as it should read now. Shipping a branch again keeps what the run that made it had to say. */
export async function describe(shipment: Shipment, baseTip: string, usage: Usage, pull?: Pull): Promise<PullRequest> {
  const { input, repository, tree, home, branch, base } = shipment;
  const messages = await messagesOf(repository, baseTip, tree.head);
  const [subject = branch] = messages[0]?.split("\n") ?? [];
  const written = summaryOf(pull).replace(CLOSING_LINE, "");
  const kept = written.slice(0, Math.max(0, written.lastIndexOf(COMMITS)));
  const lead = input.account
    ? renderChangeSummary(input.account, usage, input.continued ? kept : "")
    : kept || bodyOf(messages);
  const cost = !input.account && usage.calls > 0 ? `Shipping cost ${renderSpending(usage)}.` : "";
  return {
    number: pull?.number,
    headSlug: home.slug,
    branch,
    base,
    // An issue's title names a problem. The commit's names the change, in the repository's convention.
    title: redact(subject),
    body: redact(paragraphs(lead, COMMITS, renderSubjects(messages), evidenceSection(shipment), cost)),
    closes: input.account?.closes ?? closedIssue(pull),
    draft: input.draft,
    template: pull ? undefined : redact(await readTemplate(shipment, baseTip)),
  };
}

/** Renews the pull request's table of evidence, where that has changed since the last push. Call it inside a step. */
export async function showEvidence(run: Run, shipment: Shipment, number: number): Promise<void> {
  if (evidenceSection(shipment) === shipment.shown) return;
  const { pulls } = shipment.target;
  const pull = await pulls.get(number);
  if (pull.state === "open")
    await pulls.publish(await describe(shipment, await fetchBase(shipment), run.usage(), pull));
}

/** The body of the commit that merges these. It keeps the trailers that give people credit. */
export function summariseCommits(messages: string[], account?: ChangeSummary): string {
  if (!account && messages.length === 1) return bodyOf(messages);
  const credits = new Set(messages.join("\n").match(/^(?:Co-authored|Signed-off)-by: .+/gim));
  return paragraphs(account?.summary ?? renderSubjects(messages), [...credits].join("\n"));
}

function bodyOf([first = ""]: string[]): string {
  return first.split("\n").slice(1).join("\n").trim();
}

function renderSubjects(messages: string[]): string {
  const lines = messages.slice(0, MAX_LISTED_COMMITS).map((message) => `- ${message.split("\n")[0]}`);
  if (messages.length > lines.length) lines.push(`- and ${messages.length - lines.length} more`);
  return lines.join("\n");
}

function summaryOf(pull: Pull | undefined): string {
  const block = readBlock(pull?.body ?? "", "summary");
  return block.status === "found" ? block.content : "";
}

/** A run that adds to a branch writes below what the runs before it wrote. */
function renderChangeSummary({ title, summary, details, plan }: ChangeSummary, usage: Usage, earlier: string): string {
  const followUp = `## Follow-up: ${title}`;
  const heading = earlier
    ? paragraphs(earlier.split(`${defuse(redact(followUp))}\n`)[0] ?? "", followUp)
    : "## Summary";
  const shown = plan && plan.length > MAX_PLAN ? "It is too long to repeat here." : plan;
  const folded = shown ? `<details><summary>Plan</summary>\n\n${shown}\n\n</details>` : "";
  return paragraphs(heading, summary, details, `**Cost:** ${renderSpending(usage)}.`, folded);
}

function renderSpending(usage: Usage): string {
  return `${renderCost(usage)} in ${plural(usage.calls, "agent call")}`;
}

function paragraphs(...parts: string[]): string {
  return parts.flatMap((part) => part.trim() || []).join("\n\n");
}

/** From the base, as the forge takes it. */
async function readTemplate({ repository, target }: Shipment, baseTip: string): Promise<string> {
  const folders = target.pulls.templateFolders;
  const names = await repository.git([
    "ls-tree",
    "-z",
    "--name-only",
    baseTip,
    ...folders.map((one) => `${one || "."}/`),
  ]);
  const templates = names.split("\0").flatMap((name) => (TEMPLATE.test(name) ? name : []));
  const [path] = folders.flatMap((folder) => templates.filter((name) => (TEMPLATE.exec(name)?.[1] ?? "") === folder));
  return normaliseText((path && (await repository.readFile(baseTip, path))) || "").trim();
}
