// The worlds in which a release is recorded, and in which today's larch goes on. Agents answer by what their tree
// holds, not by a prompt's wording or their turn, so that a changed review still comes to the same end.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onPlan, planOf, scoped, scriptDesign } from "../design/support.ts";
import { coded, finding, type Script, scriptAgents } from "../support/agents.ts";
import { serveGitHub } from "../support/github.ts";
import { createWorld } from "../support/world.ts";

export const APP = "src/app.js";
export const ANSWER = "Seven, and no other";
export const DEFERRED = "The helper has no test";
export const REVISED = planOf("Run the callers' tests too.");

const FILES = { [APP]: "export const a = 1;\n", "src/helper.js": "export const help = 1;\n" };
const OLD_FAULT = { title: DEFERRED, file: "src/helper.js", quote: "export const help", scope: "out" };

/** The file after these writers. Each adds a line, so that one which is repeated or lost shows. */
export const writtenBy = (...roles: string[]) => [FILES[APP].trim(), ...roles.map((role) => `// ${role}`)].join("\n");

export const decision = (intent: string) => ({
  intent,
  files: [APP],
  constraints: [`${intent}, always`],
  rejected: [{ alternative: "A setting", reason: "nobody would change it" }],
  confidence: "high",
  supersedes: [],
});

/** Reviewers object until a fixer has been there. With `more`, they also report those findings. */
function team(script: Script = () => undefined, more = []): Script {
  return async (request) => {
    const { role, cwd } = request;
    const move = await script(request);
    if (move) return move;
    if (role === "reviewer") {
      const isFixed = readFileSync(join(cwd, APP), "utf8").includes("// fixer");
      return { reply: { findings: isFixed ? more : [finding(), ...more] } };
    }
    if (role === "triager") return { reply: { duplicate_of: null, reason: "It is new." } };
    if (!["coder", "fixer", "repairer"].includes(role)) return undefined;
    const reply = coded({ commit_message: `Add the ${role}'s line`, decisions: [decision(`Keep the ${role}'s line`)] });
    return { shell: `echo '// ${role}' >> ${APP}`, reply };
  };
}

export function localWorld(script?: Script) {
  const world = createWorld({ ...FILES, "larch.toml": `checks = ["test -s ${APP}"]\n` });
  return Object.assign(world, { calls: scriptAgents(world, team(script)) });
}

/** CI is red until a repairer has been there, and the reviewers find an old fault to defer. */
export function issueWorld(script?: Script) {
  const world = createWorld(FILES);
  const github = serveGitHub(world);
  github.ci = ({ read }) => {
    const isRed = read(APP).includes("// coder") && !read(APP).includes("// repairer");
    return [{ name: "test", result: isRed ? "failure" : "success", log: "##[error]A line is missing\n" }];
  };
  return Object.assign(world, { github, calls: scriptAgents(world, team(script, [finding(OLD_FAULT)])) });
}

/** With `asks`, the explorer has a question. The reviewers object to the first draft. */
export function designWorld({ asks = false } = {}) {
  const world = createWorld(FILES);
  const github = serveGitHub(world);
  const calls = scriptDesign(world, {
    explorer: ({ prompt }) => scoped({ questions: asks && !prompt.includes(ANSWER) ? ["How high?"] : [] }),
    drafter: ({ prompt }) => ({ plan: prompt.includes("Set a to 2.") ? REVISED : planOf() }),
    reviewer: ({ prompt }) => ({ findings: prompt.includes("callers' tests too") ? [] : [finding(onPlan)] }),
  });
  return Object.assign(world, { github, calls });
}
