import { expect, test } from "bun:test";
import fc from "fast-check";
import * as v from "valibot";
import { openJournal } from "../../src/journal/journal.ts";

class Killed extends Error {}

/** One session on a journal that outlives it. It dies at its write number `lives`. */
function open(steps, lives = Infinity) {
  const [done, notices] = [[], []];
  const lease = {
    async writeStep(key, step) {
      if (lives-- <= 0) throw new Killed();
      steps.delete(key);
      steps.set(key, step);
    },
  };
  const record = (event) => event.type === "notice" && notices.push(event.text);
  const journal = openJournal(lease, new Map(steps), { beforeStep: async () => {}, flush: async () => {}, record });
  const step = (key, work = () => {}) =>
    journal.step(key, () => {
      done.push(key);
      return work();
    });
  return { journal, step, done, notices };
}

/** A run like `implement`'s. Each step gives the revision that made it, so a replay of an older one shows. */
async function pipeline({ journal, step }, revisions, { fixes = true } = {}) {
  const seen = {};
  const head = () => journal.trees.get("tree").head;
  const commit = (name) => () =>
    journal.trees.set("tree", { head: `${head()} ${name}`, checkpoint: `${head()} ${name}` });
  const enter = (prefix, name, input, keeps = []) =>
    journal.enter(prefix, { kind: "skill", name, revision: revisions[name] ?? 1, input, keeps });
  const own = async (key, name) => {
    seen[name] = await step(key, () => revisions[name] ?? 1);
  };

  await enter("", "top", null, ["publish"]);
  journal.keep("tree");
  await step("tree", () => journal.trees.set("tree", { head: "base", checkpoint: "base" }));
  journal.trees.keepCommits("tree");
  await own("plan", "top");
  journal.keep("coder");
  await step("coder", commit("code"));
  await enter("verify/", "verify", head());
  await own("verify/checks", "verify");
  await enter("review/", "review", head());
  await own("review/find", "review");
  if (fixes) {
    journal.noteWriting("review/fix");
    await step("review/fix", commit("fix"));
  }
  journal.keepAnswer("consent");
  await step("consent");
  await step("publish");
  return { seen, head: head() };
}

async function upgrade(revisions, options) {
  const steps = new Map();
  await pipeline(open(steps), {}, options);
  const session = open(steps);
  return { ...session, ...(await pipeline(session, revisions, options)), steps };
}

test("where nothing has changed, nothing is done again or said", async () => {
  expect(await upgrade({})).toMatchObject({ done: [], notices: [], head: "base code fix" });
});

test("a changed part is done again, and a later one stands while it gets the same input", async () => {
  const { done, notices } = await upgrade({ verify: 2 }, { fixes: false });
  expect(done).toEqual(["verify/checks"]);
  expect(notices).toEqual([expect.stringContaining("`verify` has changed")]);
  expect((await upgrade({ top: 2 }, { fixes: false })).done).toEqual(["plan"]);
});

test("the branch keeps an outdated step's commit, and consent to older work is asked for again", async () => {
  const { done, head } = await upgrade({ review: 2 });
  expect(done).toEqual(["review/find", "review/fix", "consent"]);
  expect(head).toBe("base code fix fix");
});

test("a stored result that no longer fits its schema is worked out again, and one that fits gains its defaults", async () => {
  const steps = new Map([
    ["count", { value: "three" }],
    ["reply", { value: { said: "hi" } }],
  ]);
  const { journal } = open(steps);
  expect(await journal.step("count", () => 3, { schema: v.number() })).toBe(3);
  const schema = v.object({ said: v.string(), gained: v.optional(v.number(), 1) });
  expect(await journal.step("reply", () => null, { schema })).toEqual({ said: "hi", gained: 1 });
});

test("through any upgrades and kills, no older step is replayed, no commit is lost, and nothing kept is repeated", async () => {
  const release = fc.record({
    raised: fc.subarray(["top", "verify", "review"]),
    kills: fc.array(fc.nat(12), { maxLength: 4 }),
  });
  const property = fc.asyncProperty(fc.array(release, { minLength: 1, maxLength: 4 }), async (releases) => {
    const steps = new Map();
    const revisions = { top: 1, verify: 1, review: 1 };
    let longest = "";
    const live = async (lives) => {
      const session = open(steps, lives);
      const before = new Set(steps.keys());
      const result = await pipeline(session, revisions).catch((error) => {
        if (!(error instanceof Killed)) throw error;
      });
      expect(session.done.filter((key) => ["tree", "coder", "publish"].includes(key) && before.has(key))).toEqual([]);
      for (const { trees } of steps.values()) if (trees?.tree?.head.length > longest.length) longest = trees.tree.head;
      return result && { ...result, done: session.done };
    };
    for (const { raised, kills } of releases) {
      for (const name of raised) revisions[name]++;
      for (const lives of kills) await live(lives);
    }
    expect(await live(Infinity)).toMatchObject({ seen: revisions, head: longest });
    expect(await live(Infinity)).toMatchObject({ done: [], head: longest });
  });
  await fc.assert(property, { seed: 12, numRuns: 500 });
});
