// A call in the user's words. They come from its role: a key only tells apart the calls of one role.

const DOINGS = new Map(
  Object.entries({
    advisor: "Answering your question",
    asker: "Answering your question",
    assessor: "Weighing the revised plan",
    auditor: "Checking the plan against the code",
    coder: "Writing the change",
    debater: "Debating the approach",
    diagrammer: "Drawing the diagram",
    drafter: "Drafting the plan",
    explorer: "Exploring the code",
    fixer: "Fixing the findings",
    judge: "Judging",
    moderator: "Comparing the sketches",
    partitioner: "Splitting the plan",
    planner: "Planning the research",
    prover: "Proving a finding",
    repairer: "Repairing",
    researcher: "Researching",
    reviewer: "Reviewing",
    scout: "Scouting for risks",
    scribe: "Writing down decisions",
    sketcher: "Sketching an approach",
    synthesizer: "Writing the report",
    triager: "Reading the issues",
    voter: "Voting",
  }),
);

/** As in "Reviewing (security, round 2)". A plugin's role goes by its name. */
export function describeCall({ key, role }: { key: string; role: string }): string {
  const [parent, name = ""] = ["", ...key.split("/")].slice(-2);
  const seat =
    parent === role
      ? inWords(name.replace(/\.(\d+)/, ", part $1"))
      : /-(\d+[a-z]?)$/.exec(name)?.[1]?.replace(/^/, "call ");
  const round = [...key.matchAll(/\bround-(\d+)\//g)].at(-1)?.[1];
  const details = [seat, Number(round) > 1 && `round ${round}`].filter(Boolean).join(", ");
  return `${DOINGS.get(role) ?? `The ${inWords(role)}`}${details && ` (${details})`}`;
}

/** By the names in a step's key, without their numbers. */
const STAGES = new Map(
  Object.entries({
    admit: "Reading the issue",
    audit: "Checking the plan against the code",
    baseline: "Running the checks without the change",
    check: "Running the checks",
    checks: "Running the checks",
    claim: "Taking the issue",
    clearance: "Weighing the evidence before the merge",
    code: "Writing the change",
    commit: "Committing",
    design: "Designing the plan",
    fix: "Fixing the findings",
    panel: "Reviewing",
    push: "Pushing",
    rebase: "Rebasing",
    repair: "Repairing",
    review: "Reviewing",
    setup: "Setting up",
    ship: "Seeing the pull request through",
    verify: "Running the checks",
    watch: "Watching the pull request and its CI",
  }),
);

/** The innermost stage that a step belongs to. Any other step, such as a plugin's, goes by its key in words. */
export function describeStep(key: string): string {
  const names = key.split("/");
  const stage = names.map((name) => STAGES.get(name.replace(/-\d+$/, ""))).findLast(Boolean);
  return stage ?? [...new Set(names.map(inWords))].join(", ");
}

function inWords(name: string): string {
  return name.replace(/[-_~@.]+/g, " ").trim();
}
