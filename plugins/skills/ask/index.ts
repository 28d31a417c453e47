import { listIgnored, type PathPolicy, printable, readAllowedText, resolveAskPolicy, tooLarge } from "larch/internal";
import { type Config, defineSkill, excerpt, type Host, type Run, usageError } from "larch/plugin";
import type { Evidence, Finding } from "./evidence.ts";
import { askInPlace } from "./in-place.ts";
import { locateNamedFiles } from "./named-files.ts";
import { askOnCopy } from "./on-copy.ts";

const MAX_QUESTION_BYTES = 20_000;

export default defineSkill({
  name: "ask",
  description: "Answer a question from the files under the allowed roots, and show which were read",
  keeps: [],
  args: {
    question: { type: "positional", multiple: true, description: "The question; it may name files" },
  },

  prepare(_, args) {
    const question = args.question.join(" ").trim();
    if (!question) throw usageError("There is no question.", 'Try: larch ask "Summarise notes.md"');
    if (Buffer.byteLength(question) > MAX_QUESTION_BYTES) throw tooLarge("The question", MAX_QUESTION_BYTES);
    return { question };
  },
  title: ({ question }) => excerpt(question, 80),

  async run(run, { question }) {
    run.report({ answer: null, evidence: [] });
    const { answer, evidence } = await run.step("answer", () => findAnswer(run, question));
    const display = printable(`${answer}\n\n${renderEvidence(evidence)}`);
    return { outcome: "answered", message: excerpt(answer, 200), answer, evidence, display };
  },
});

async function findAnswer(run: Run, question: string): Promise<Finding> {
  const config = await run.config();
  const policy = await loadPolicy(run, config);
  const named = locateNamedFiles(policy, question, run.dirs.home);
  // One that is not text is refused before a call is paid for.
  for (const file of named) readAllowedText(file);
  const vendor = localVendor(config);
  const inquiry = { question, policy, named };
  return vendor ? askInPlace(run, inquiry, vendor) : askOnCopy(run, inquiry);
}

async function loadPolicy(host: Host, config: Config): Promise<PathPolicy> {
  const policy = resolveAskPolicy(config, host.dirs);
  const repository = await host.findRepository();
  const ignored = repository ? await listIgnored(repository.root, (args) => repository.git(args)) : [];
  return { ...policy, closed: [...policy.closed, ...ignored] };
}

/** A local model comes before `[roles] default`, so that files stay on the machine. Only `asker` overrules that. */
function localVendor({ roles, vendors }: Config): string | undefined {
  const candidates = roles.asker?.slice(0, 1) ?? [...(roles.default ?? []), ...Object.keys(vendors)];
  const local = Object.entries(vendors).filter(([name, { type }]) => (type ?? name).toLowerCase() === "local");
  return candidates.find((candidate) => local.some(([name]) => name.toLowerCase() === candidate.toLowerCase()));
}

function renderEvidence(evidence: Evidence[]): string {
  if (evidence.length === 0) return "No file was read for this answer.";
  const render = ({ path, sha256, truncated }: Evidence): string =>
    `  ${excerpt(path, 4096)}  sha256:${sha256}${truncated ? "  (cut short)" : ""}`;
  return ["Read:", ...evidence.map(render)].join("\n");
}
