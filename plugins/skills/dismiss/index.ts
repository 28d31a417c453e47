import { checkDecisionText, createDecision, DECISION_LIMITS } from "larch/internal";
import {
  defineCommand,
  excerpt,
  type Finding,
  type Host,
  type JudgedFinding,
  LarchError,
  publishable,
  type Repository,
  type RunRecord,
} from "larch/plugin";

const TITLE_CHARACTERS = 200;

export default defineCommand({
  name: "dismiss",
  description: "Overrule a finding of the panel, so that later reviews do not raise it again",
  args: {
    run: { type: "positional", required: true, description: "The run, or the start of its id" },
    finding: { type: "positional", required: true, description: "The finding's id, such as F3" },
    reason: { type: "positional", required: true, description: "Why the code is right as it is" },
  },

  async run(host, args) {
    checkDecisionText("The reason", [args.reason]);
    const [repository, memory, record] = [await host.repository(), await host.memory(), await host.findRun(args.run)];
    if (record.repository !== repository.commonDir) {
      const hint = `Dismiss it from ${record.folder}.`;
      throw new LarchError("OTHER_REPOSITORY", `The run ${record.id} belongs to another repository.`, hint);
    }
    const finding = await findingOf(host, record, args.finding);
    // One for each report that the panel joined, or the fault would come back in the others' words.
    const decision = dismissalFor(finding, args.reason);
    const decisions = [decision, ...(finding.also ?? []).map((other) => dismissalFor(other, args.reason))];

    // The private copy holds on each branch of this clone. The note is for `why`, for prompts and for other clones.
    for (const one of decisions) await memory.keepPrivate(one);
    let noted = false;
    for (const commit of publishable([finding]).length > 0 ? await commitsToNote(repository, record) : []) {
      if (await memory.note(commit, decisions)) noted = true;
    }
    const undoing = [...new Set(decisions.map(({ id }) => `--supersedes ${id}`))].join(" ");
    const message = `Dismissed ${finding.id}, "${excerpt(finding.title, 80)}", as decision ${decision.id}.`;
    const next = record.state === "stalled" ? `To go on: larch resume ${record.id}. ` : "";
    return {
      outcome: "dismissed",
      message: noted ? message : `${message} It stays in this clone, and is never pushed.`,
      hint: `${next}To undo it: larch decide "REASON" ${undoing}`,
      decision,
    };
  },
});

function dismissalFor(finding: Finding, reason: string): ReturnType<typeof createDecision> {
  const intent = `Dismissed the finding "${excerpt(finding.title, TITLE_CHARACTERS)}": ${reason}`;
  return createDecision({
    intent,
    summary: intent.length > DECISION_LIMITS.characters ? reason : "",
    files: [finding.file],
    confidence: "high",
    dismissed: finding,
  });
}

/** HEAD, and the tip of the run's own branch, from where the note reaches its later agents and follows its merge. */
async function commitsToNote(repository: Repository, { envelope }: RunRecord): Promise<string[]> {
  const tip = typeof envelope?.branch === "string" && (await repository.resolve(`refs/heads/${envelope.branch}`));
  return [await repository.head(), ...(tip ? [tip] : [])];
}

/** Each review of a run counts from F1, so the id means the finding that the user saw last. */
async function findingOf(host: Host, record: RunRecord, typed: string): Promise<JudgedFinding> {
  const events = await (await host.store()).events(record.id, { types: ["panel"] });
  const findings = events.flatMap((event) => (event.type === "panel" ? event.result.findings : []));
  const wanted = typed
    .trim()
    .toUpperCase()
    .replace(/^#?(?=\d)/, "F");
  const finding = findings.findLast(({ id }) => id === wanted);
  if (finding) return finding;
  const ids = [...new Set(findings.map(({ id }) => id))];
  const hint = ids.length > 0 ? `Its findings are ${ids.join(", ")}.` : "It has none; `larch runs` lists the others.";
  throw new LarchError("UNKNOWN_FINDING", `The run ${record.id} has no finding ${excerpt(typed, 40)}.`, hint);
}
