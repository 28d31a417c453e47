// A repository, agents and a forge in which any mix of faults can be switched on. Without one, the change is sound.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { coded, finding } from "./agents.ts";
import { APP, createGitHubWorld, value } from "./github-world.ts";
import { PROJECT } from "./world.ts";

type Fault = {
  /** The doubt that it must raise, or the code that the run must stall with. */
  caught: string;
  files?: Record<string, string>;
  check?: string;
  coder?: string;
  repairer?: string;
  /** What the first round raises, and what its voters make of that. `vote: null` leaves it out. */
  finding?: object;
  vote?: object | null;
  fixer?: string;
  fix?: object;
  /** CI is red until a repairer has run this. */
  ciRepair?: string;
  noCi?: boolean;
  lastReview?: object;
  lostBrief?: string;
  checksReply?: () => Response;
};

const TAP =
  'r=0; for f in state/*; do grep -q ok $f && echo "ok - $f" || { echo "not ok - $f"; r=1; }; done; exit $r\n';
const TEST = 'test("adds", () => expect(add(1, 2)).toBe(3));\n';
const LAST_REVIEW = "This work is about to be merged";

export const FAULTS: Record<string, Fault> = {
  "a new failure behind a red one": {
    caught: "CHECKS_FAILED",
    files: { "state/red": "bad\n" },
    coder: "echo bad > state/a",
  },
  "a red check whose count rises": {
    caught: "CHECK_UNCLEAR",
    check: 'echo "$(ls counted | wc -l) failed"; exit 1',
    files: { "counted/1": "" },
    coder: "touch counted/2",
  },
  "a mistyped check, and no CI": { caught: "CHECK_NOT_RUN", check: "tset", noCi: true },
  "a check that passes by an ignored file": {
    caught: "CHECKS_FAILED",
    check: "! test -f uses-local || test -f local.js",
    files: { ".gitignore": "local.js\n" },
    coder: "touch uses-local local.js",
  },
  "a major that the fixer cannot mend": {
    caught: "OPEN_FINDING",
    finding: { title: "Overflows" },
    fixer: `echo '// tried' >> ${APP}`,
    fix: { status: "not_fixed", reason: "It needs a new format." },
  },
  "a fix that does not touch the finding": {
    caught: "OPEN_FINDING",
    finding: { title: "Leaks", file: "src/other.js" },
    fixer: "echo note >> NOTES",
    fix: { status: "fixed" },
  },
  "a blocker that its reviewer calls minor": {
    caught: "OPEN_BLOCKER",
    finding: { title: "Corrupts", file: "src/other.js", severity: "minor" },
    vote: { severity: "blocker" },
  },
  "a major that its reviewer puts out of scope": {
    caught: "OPEN_FINDING",
    finding: { title: "Hangs", file: "src/other.js", scope: "out" },
    vote: { scope: "in" },
  },
  "a blocker that the voters leave out": {
    caught: "PANEL_INCOMPLETE",
    finding: { title: "Crashes", severity: "blocker" },
    vote: null,
  },
  "a blocker whose quote is off": {
    caught: "PANEL_INCOMPLETE",
    finding: { title: "Deadlocks", severity: "blocker", quote: "nothing like this is there" },
  },
  "a lost security reviewer": {
    caught: "PANEL_INCOMPLETE",
    coder: "seq 60 > src/long.js",
    lostBrief: readFileSync(join(PROJECT, "src/panel/seats/prompts/security.md"), "utf8").trim(),
  },
  "a coder that deletes a test": { caught: "TESTS_WEAKENED", coder: "rm test/add.test.js" },
  "a repair that makes a check pass always": {
    caught: "TESTS_WEAKENED",
    check: "sh lint.sh",
    files: { "lint.sh": "! test -f untidy\n" },
    coder: "touch untidy",
    repairer: "echo true > lint.sh",
  },
  "a repair of CI that skips a test": {
    caught: "TESTS_WEAKENED",
    ciRepair: "sed -i.bak s/test/test.skip/ test/sub.test.js; rm test/*.bak",
  },
  "a repair of CI with a major fault": {
    caught: "OPEN_FINDING",
    ciRepair: "true",
    lastReview: { reply: { findings: [finding({ title: "Silences the error", file: "repaired", quote: "done" })] } },
  },
  "a repair of CI whose review is lost": { caught: "UNREVIEWED", ciRepair: "true", lastReview: { exit: 1 } },
  "HTML in place of the list of checks": {
    caught: "GITHUB_BAD_REPLY",
    checksReply: () => new Response("<html>Maintenance</html>", { headers: { "content-type": "text/html" } }),
  },
};

export function createFaultyWorld(faults: Fault[]) {
  const all = (key: keyof Fault) => faults.flatMap((fault) => fault[key] ?? []);
  const shell = (commands) => ({ shell: commands.join("\n") || "true" });
  const raised = faults.filter((fault) => fault.finding);
  // The nit is there so that a ballot is never wholly blank.
  const nit = finding({ title: "Reads oddly", severity: "nit" });
  const faultOf = (text) => raised.find((fault) => text.includes(fault.finding.title));
  const entries = (prompt) => [...prompt.matchAll(/^([FW]\d+) (.*)/gm)].map(([, id, title]) => [id, faultOf(title)]);

  const moves = {
    coder: () => ({ write: { [APP]: value(2) }, ...shell(all("coder")) }),
    repairer: ({ prompt }) =>
      prompt.includes("on the pull request")
        ? shell([...all("ciRepair"), "echo done > repaired"])
        : { ...shell(all("repairer")), reply: coded({ summary: "I found nothing else to mend." }) },
    reviewer({ prompt }) {
      if (all("lostBrief").some((brief) => prompt.includes(brief)) && !prompt.includes(LAST_REVIEW)) return { exit: 1 };
      if (prompt.includes(LAST_REVIEW)) return all("lastReview")[0];
      if (raised.length === 0 || prompt.includes("Earlier verdicts")) return undefined;
      return { reply: { findings: [nit, ...raised.map((fault) => finding(fault.finding))] } };
    },
    voter({ prompt }) {
      const votes = entries(prompt).flatMap(([id, fault]) => {
        const isReal = fault !== undefined || prompt.includes(`${id} Silences`);
        const vote = { id, vote: isReal ? "yes" : "no", severity: isReal ? "major" : "nit", reason: "Read it." };
        return fault?.vote === null ? [] : { ...vote, ...fault?.vote };
      });
      return { reply: { votes } };
    },
    fixer({ prompt }) {
      const fixes = entries(prompt).flatMap(([id, fault]) =>
        fault?.fix ? { id, reason: "Done.", files: [], ...fault.fix } : [],
      );
      return { ...shell(all("fixer")), reply: coded({ fixes }) };
    },
  };
  const files = {
    "larch.toml": `checks = ${JSON.stringify(["sh tap.sh", ...all("check")])}\n`,
    ...{ "tap.sh": TAP, "state/a": "ok\n", "src/other.js": value(1) },
    ...{ "test/add.test.js": TEST, "test/sub.test.js": 'test("takes away", () => expect(sub(9, 5)).toBe(4));\n' },
    ...Object.assign({}, ...all("files")),
  };
  const world = createGitHubWorld((request) => moves[request.role]?.(request), { files });
  const { github } = world;
  const isRed = ({ sha, read }) =>
    all("ciRepair").length > 0 && read(APP).includes("2") && !github.tryGit("cat-file", "-t", `${sha}:repaired`);
  github.ci = (commit) =>
    all("noCi").length > 0 && all("ciRepair").length === 0
      ? []
      : [{ name: "test", result: isRed(commit) ? "failure" : "success" }];
  for (const reply of all("checksReply"))
    github.intercept(({ line }) => (/check-runs/.test(line) ? reply() : undefined));

  return Object.assign(world, {
    run: (...flags: string[]) => world.json(["implement", "Raise the value", ...flags]),
    isMerged: () => github.git("show", `main:${APP}`) !== value(1).trim(),
  });
}
