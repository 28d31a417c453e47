import { expect, test } from "bun:test";
import { onGitHub } from "../support/forge-world.ts";
import { asks, createWatchWorld, fileOf, writes } from "../support/watch.ts";

const states = ({ issues }) => issues.map(({ issue, state }) => `#${issue} ${state}`);

onGitHub((serve) => {
  test("an issue goes from its label to a merge by comments alone", async () => {
    using world = await createWatchWorld(serve, ({ role, prompt }) => {
      if (role === "coder" && !prompt.includes("Give undefined")) return asks("What of an empty list?");
      if (role === "fixer" && prompt.includes("Add a comment")) return writes(1, "// Why.", "Added the comment.");
    });
    const { forge } = world;
    await forge.protect("main", { checks: ["test"], approvals: 1 });
    const issue = await world.addPart(1, { designed: false });
    const say = async (number: number, ...comments: string[]) => {
      for (const comment of comments) await forge.comment(number, comment);
      const result = await world.once("--merge");
      expect(result).toMatchObject({ exit: 0, outcome: "idle" });
      return result;
    };
    const lastQuestion = async (number: number) => (await world.posted(number, "question")).at(-1);

    expect(states(await say(issue))).toEqual(["#1 waiting"]);
    expect(await lastQuestion(issue)).toMatch(/outline\?.*`\/larch approve`: Draft and review.*Add a file for part 1/s);

    // The second is older than the next question, so it must not approve the plan.
    await say(issue, "/larch aprove", "/Larch Approve.", "/larch approve");
    expect(await world.posted(issue, "reply")).toEqual([
      expect.stringMatching(/does not understand `\/larch aprove`.*`\/larch refine YOUR WORDS`/s),
      expect.stringContaining("Going on with `approve`."),
      expect.stringContaining("No question is open"),
    ]);
    expect(await lastQuestion(issue)).toMatch(/Publish this plan\?.*### NEW: src\/part-1.js/s);
    expect(await lastQuestion(issue)).not.toContain("/larch edit");

    await say(issue, "/larch approve");
    expect(await lastQuestion(issue)).toContain("The coder asks: What of an empty list?");
    await say(issue, "/larch answer Give undefined");
    const { number } = await world.pullOf(issue);
    expect(await lastQuestion(number)).toContain("waits for an approval");
    expect((await forge.issue(issue)).title).toBe("[IMPLEMENTING] Add part 1");

    await forge.reviewComment(number, { path: fileOf(1), line: 1, body: "Rename it." });
    await say(number);
    expect((await forge.reviewComments(number)).at(-1).body).toContain("Renamed it.");
    await say(number, "/larch fix Add a comment");
    expect(await world.posted(number, "request")).toEqual([expect.stringContaining("Added the comment.")]);

    await forge.approve(number);
    expect(await say(number)).toMatchObject({ merged: 1, issues: [{ issue, state: "ended", pull_request: number }] });
    expect(forge.git("show", `main:${fileOf(1)}`)).toBe("// Why.");
    expect(await forge.issue(issue)).toMatchObject({ state: "closed", title: "[DONE] Add part 1" });
    expect(await world.posted(number, "question")).toHaveLength(1);
    expect((await world.json(["runs"])).runs).toMatchObject([{ outcome: "merged" }]);
  }, 180_000);
});
