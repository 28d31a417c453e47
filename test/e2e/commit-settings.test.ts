import { expect, test } from "bun:test";
import { scriptAgents } from "../support/agents.ts";
import { createGitHubWorld } from "../support/github-world.ts";
import { createWorld } from "../support/world.ts";

test("a broken hook stalls with its own words and costs no call, and the user can skip it, sign off and name the branch", async () => {
  using world = createWorld();
  world.write({
    ".git/hooks/pre-commit": "#!/bin/sh\necho the linter has no licence; exit 1",
    ".git/hooks/commit-msg": "#!/bin/sh\ngrep -q '^Signed-off-by' .git/COMMIT_EDITMSG",
  });
  const calls = scriptAgents(world, ({ role }) => (role === "coder" ? { write: { "a.txt": "1\n" } } : undefined));
  world.configure('[commit]\nbranch = "me/{issue}/{slug}"\nsign_off = false');

  const stalled = await world.json(["implement", "Add a", "--panel", "quick"]);
  expect(stalled).toMatchObject({ error_code: "COMMIT_REFUSED", message: expect.stringContaining("has no licence") });
  world.configure(`[repos."${world.repo}".commit]\nskip_hooks = "pre-commit"\nsign_off = true`);
  expect(await world.json(["resume"])).toMatchObject({ outcome: "committed", branch: "me/add-a" });
  expect(calls.map(({ role }) => role)).toEqual(["coder", "reviewer"]);
  expect(world.git("log", "-1", "--format=%(trailers)", "me/add-a")).toBe(
    "Signed-off-by: Test User <test@example.com>",
  );
});

test("an issue's branch follows the pattern too", async () => {
  using world = createGitHubWorld(({ role }) => (role === "coder" ? { write: { "a.txt": "1\n" } } : undefined));
  world.configure('[commit]\nbranch = "feature/{slug}-{issue}"');
  const result = await world.json(["implement", "1", "--local", "--panel", "quick"]);
  expect(result.branch).toBe("feature/raise-the-value-1");
});

test("the last line of a refused commit has the hook's complaint, and not its banner or the steps that passed", async () => {
  using world = createWorld();
  const lines = (text) => `for n in $(seq 30); do echo '${text}'; done`;
  const complain = `${lines("Backing up")}; echo a.txt has a typo; ${lines("lint.....Passed")}; exit 1`;
  world.write({ ".git/hooks/pre-commit": `#!/bin/sh\n[ ! -e a.txt ] || { ${complain}; }` });
  scriptAgents(world, () => ({ write: { "a.txt": "1\n" } }));
  const stalled = await world.json(["implement", "Add a", "--panel", "quick"]);
  expect(stalled).toMatchObject({ error_code: "COMMIT_REFUSED", message: expect.stringContaining("a.txt has a typo") });
});
