import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { APP, createGitHubWorld, value } from "../support/github-world.ts";
import { BINARY, PROJECT, writeFiles } from "../support/world.ts";

/** Kills larch before or after its next write to the journal, and gives that step. Undefined where it ended by itself. */
async function killedAt(world, when, args) {
  const argv = [BINARY, "crash", when, "--", ...args];
  const child = Bun.spawn(argv, { cwd: world.repo, env: world.env, stdout: "ignore", stderr: "pipe" });
  let stderr = "";
  for await (const chunk of child.stderr) {
    stderr += Buffer.from(chunk).toString();
    if (/\nHALTED .*\n/.test(stderr)) child.kill("SIGKILL");
  }
  await child.exited;
  if (child.signalCode !== "SIGKILL") expect({ exit: child.exitCode, stderr }).toMatchObject({ exit: 0 });
  return /\nHALTED (.*)/.exec(stderr)?.[1];
}

test("killed before and after every write of a push, a repair of CI, the last review and a merge, it does each once", async () => {
  using world = createGitHubWorld(
    ({ role }) => (role === "repairer" ? { shell: `echo // repaired >> ${APP}` } : undefined),
    {
      files: { "larch.toml": 'checks = ["true"]\n' },
    },
  );
  const { github } = world;
  writeFiles(world.larchHome, {
    "plugins/crash/index.ts": readFileSync(join(PROJECT, "test/support/crash-plugin.ts")),
  });
  github.ci = ({ read }) => [{ name: "test", result: /2;\s*$/.test(read(APP)) ? "failure" : "success" }];
  world.branchOut();

  const kills: string[] = [];
  for (let args = ["ship", "--merge"]; kills.length < 400; args = ["resume"]) {
    const step = await killedAt(world, kills.length % 2 === 0 ? "before" : "after", args);
    if (step === undefined) break;
    kills.push(step);
  }

  for (const step of [/push-1$/, /repair\/commit$/, /last-review$/, /^merged$/])
    expect(kills).toContainEqual(expect.stringMatching(step));
  expect((await world.json(["status"])).result).toMatchObject({ outcome: "merged", evidence: { verified: true } });
  expect(world.roles()).toEqual(["repairer", "reviewer"]);
  expect(github.git("show", `main:${APP}`)).toBe(`${value(2)}// repaired`);
  expect(github.writes().filter(({ line }) => /^POST \/pulls$|\/merge|rerun/.test(line))).toHaveLength(3);
}, 900_000);
