import { expect, test } from "bun:test";
import fc from "fast-check";
import design from "../../plugins/skills/design/index.ts";
import implement from "../../plugins/skills/implement/index.ts";
import issue from "../../plugins/skills/issue/index.ts";
import review from "../../plugins/skills/review/index.ts";
import { definitionsOf } from "../../src/arguments/parse.ts";
import { refuseSlips } from "../../src/arguments/slips.ts";
import { PROJECT } from "../support/world.ts";

const SKILLS = { design, implement, issue, review };

function meant([name, ...argv]) {
  try {
    refuseSlips(name, definitionsOf(SKILLS[name]), argv, PROJECT);
  } catch (error) {
    expect(error.code).toBe("USAGE_ERROR");
    return error.hint.split("Did you mean: larch ")[1];
  }
}

test.each([
  ["implement|fix the bug|--merge|false", 'implement "fix the bug"'],
  ["implement|--merge|True|12", "implement --merge 12"],
  ["implement|12|--merge=no", "implement 12"],
  ["implement|12|merge", "implement 12 --merge"],
  ["implement|fix the bug|—merge", 'implement "fix the bug" --merge'],
  ["implement|fix the bug|-merge", 'implement "fix the bug" --merge'],
  ["implement|fix|typo|–panel|quick", 'implement "fix typo" --panel quick'],
  ["implement|“fix|the|bug”", 'implement "fix the bug"'],
  ["implement|fix|12", 'implement "fix 12"'],
  ["implement|issue|12", "implement 12"],
  ["implement|plan.md|--ship", "implement --plan plan.md --ship"],
  ["implement|package.json", "implement --plan package.json"],
  ["implement|help", "implement --help"],
  ["issue|Export is slow|—dry-run", 'issue "Export is slow" --dry-run'],
  ["issue|Export is slow|—dry–rn", 'issue "Export is slow" --dry-run'],
  ["issue|Export is slow|--label|—dry-run", 'issue "Export is slow" --label --dry-run'],
  ["issue|Export is slow|--dedup|off", 'issue "Export is slow" --no-dedup'],
  ["issue|It's $5 slow|dry-run", "issue 'It'\\''s $5 slow' --dry-run"],
  ["issue|notes.md", "issue --body-file notes.md"],
  ["issue|create|Export is slow", 'issue "Export is slow"'],
  ["issue|view|12", "issue --help"],
  ["design|issue|#12", "design 12"],
  ["review|—fail-on\u00a0major", "review --fail-on major"],
])("%s was meant as %s", (line, expected) => {
  expect(meant(line.split("|"))).toBe(expected);
});

test.each([
  "implement|--merge|1",
  "implement|12|#13|acme/widgets#14|-sf",
  "implement|task one|task two|12",
  "implement|修复错误|添加测试",
  "implement|refactor",
  "implement|docs",
  "implement|fix the typo in README.md",
  "implement|--|fix|typo",
  "issue|--dry-run|no|tests|for|export",
  "issue|Export|—|slow|when|true",
  "issue|—a remark— on export",
  "issue|Export is slow|--title-prefix|—Bug",
  "issue|Support --dry-run",
  "review|README.md",
])("%s is taken as it is", (line) => {
  expect(meant(line.split("|"))).toBeUndefined();
});

test("any words give a usage error or none, and none after --", () => {
  const word = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("--merge", "—", "—x", "-", "no", "--no-x=0"));
  const property = fc.property(fc.constantFrom(...Object.keys(SKILLS)), fc.array(word), (name, words) => {
    meant([name, ...words]);
    expect(meant([name, "--", ...words])).toBeUndefined();
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});
