// How each unfinished run comes about. Each scene gives the cuts of one recording.
import { coded } from "../../support/agents.ts";
import { until } from "../../support/world.ts";
import { ANSWER, APP, designWorld, issueWorld, localWorld, writtenBy } from "../worlds.ts";
import { recorder } from "./recorder.ts";

const QUICK = ["--panel", "quick"];
const TASK = ["implement", "Add a line"];
const ISSUE_LINK = "https://github.example/acme/widgets/issues/1";
const asking = (question: string) => ({ reply: coded({ status: "needs_answers", questions: [question] }) });

/** Kills larch while the reviewer that follows the first fixer is at work. */
async function killedInRoundTwo(binary: string, args: string[], files = {}) {
  using world = localWorld(({ role }) => {
    if (role === "reviewer" && world.calls.some((call) => call.role === "fixer")) return kill();
  });
  const { larch, cut, kill } = recorder(binary, world);
  world.write(files);
  await larch([...args, ...QUICK], "killed");
  return [await cut("the second round's reviewer is at work")];
}

async function designAtFinalGate(binary: string, world) {
  const { larch, cut } = recorder(binary, world);
  world.github.addIssue({ title: "Raise the value", body: "It is too low." });
  const { run } = await larch(["design", "1", ...QUICK], "waiting");
  await larch(["resume", run, "--answer", "answer", "--note", ANSWER], "waiting");
  const { gate } = await larch(["resume", run, "--answer", "approve"], "waiting");
  if (gate.name !== "plan") throw new Error(`The design waits at ${gate.name}.`);
  return { larch, cut };
}

export const RUNS = {
  async "implement-mid-panel"(binary: string) {
    let reviewers = 0;
    using world = localWorld(async ({ role }) => {
      if (role !== "reviewer" || ++reviewers === 1) return;
      await new Promise(() => {});
    });
    const { larch, cut, kill } = recorder(binary, world);
    const ending = larch(TASK, "killed");
    const looker = recorder(binary, { ...world, larchHome: world.home });
    await until(async () => reviewers > 1 && (await looker.larch(["status"])).usage.calls >= 2, "one reviewer");
    await Bun.sleep(500);
    await kill();
    await ending;
    return [await cut("one reviewer has replied, and the others are at work")];
  },

  "implement-round-2": (binary: string) => killedInRoundTwo(binary, TASK),

  "review-fix": (binary: string) => killedInRoundTwo(binary, ["review", "--fix"], { [APP]: `${writtenBy("user")}\n` }),

  async "implement-coder-replied"(binary: string) {
    using world = localWorld();
    const cuts = await recorder(binary, world).cutEachWrite([...TASK, ...QUICK], "committed");
    return cuts.filter(({ at }) => at.endsWith("coder (replied)"));
  },

  async "implement-gate"(binary: string) {
    using world = localWorld(({ prompt }) =>
      prompt.includes(ANSWER) ? asking("In which file?") : { write: { "draft.txt": "Begun.\n" }, ...asking("Which?") },
    );
    const { larch, cut } = recorder(binary, world);
    const { run } = await larch([...TASK, ...QUICK], "waiting");
    await larch(["resume", run, "--answer", "answer", "--note", ANSWER], "waiting");
    return [await cut("the coder has had one answer, and asks again")];
  },

  async "implement-trespass"(binary: string) {
    using world = localWorld(({ role, prompt }) => {
      if (role === "coder" && !prompt.includes("vendored"))
        return { shell: `git init -q vendored; echo x > vendored/x; echo '// draft' >> ${APP}` };
      if (role === "coder") return { shell: "rm -rf vendored" };
    });
    const cuts = await recorder(binary, world).cutEachWrite([...TASK, ...QUICK], "committed");
    return cuts.filter(({ at }) => at.endsWith("/coder"));
  },

  async "issue-stalled"(binary: string) {
    using world = issueWorld();
    const { larch, cut } = recorder(binary, world);
    const { github } = world;
    github.addDesigned();
    github.fail(/PUT .*merge/, { status: 405, message: "Merging is switched off", times: Infinity });
    await larch(["implement", "1", "--merge", ...QUICK], "stalled");
    return [await cut("CI is repaired, a finding is filed, and GitHub has refused the merge")];
  },

  async "issue-each-step"(binary: string) {
    using world = issueWorld();
    world.github.addDesigned();
    return await recorder(binary, world).cutEachWrite(["implement", "1", "--merge", ...QUICK], "merged");
  },

  async "design-final-gate"(binary: string) {
    using world = designWorld({ asks: true });
    const { cut } = await designAtFinalGate(binary, world);
    return [await cut("the revised plan waits for approval")];
  },

  async "design-paused"(binary: string) {
    using world = designWorld({ asks: true });
    // The bundle is a git object, so its link to the issue can have no placeholder.
    world.github.intercept(async ({ line }, proceed) => {
      if (line !== "GET /issues/1") return;
      const response = await proceed();
      if (response.ok) return Response.json({ ...(await response.json()), html_url: ISSUE_LINK });
    });
    const { larch, cut } = await designAtFinalGate(binary, world);
    await larch(["pause"]);
    return [await cut("only GitHub has the run", { folders: ["github"] })];
  },

  async "design-each-step"(binary: string) {
    using world = designWorld();
    world.github.addIssue({ title: "Raise the value", body: "It is too low." });
    return await recorder(binary, world).cutEachWrite(["design", "1", "-s", ...QUICK], "designed");
  },
};
