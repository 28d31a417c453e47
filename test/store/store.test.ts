import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { openSqliteStore } from "../../src/store/sqlite.ts";
import { createWorld } from "../support/world.ts";

const record = (id, more = {}) => ({
  id,
  command: "implement",
  state: "running",
  createdAt: 1,
  repository: "/a",
  ...more,
});

test("a run has one holder, and reads as interrupted once that is gone", async () => {
  using world = createWorld();
  const store = await openSqliteStore(world.larchHome);
  const first = await store.create(record("one"));
  await expect(store.claim("one")).rejects.toMatchObject({ code: "RUN_BUSY" });
  expect((await store.get("one")).state).toBe("running");
  await first.release();
  expect((await store.get("one")).state).toBe("interrupted");

  const second = await store.claim("one");
  await expect(first.writeStep("late", { value: 1 }, [{ type: "step", key: "late" }])).rejects.toMatchObject({
    code: "CLAIM_LOST",
  });
  await second.writeStep("own", { value: 2 }, [{ type: "step", key: "own" }]);
  expect([...(await store.steps("one"))]).toEqual([["own", { value: 2 }]]);
  expect(await store.events("one")).toMatchObject([{ key: "own" }]);
  await second.release();
});

test("runs are listed newest first, by repository and by the start of their id taken as text", async () => {
  using world = createWorld();
  const store = await openSqliteStore(world.larchHome);
  for (const own of [record("ab1"), record("ab2", { createdAt: 2 }), record("cd", { repository: "/b" })]) {
    await (await store.create(own)).release();
  }
  const ids = async (filter) => (await store.list(filter)).map(({ id }) => id);
  expect(await ids({ repository: "/a" })).toEqual(["ab2", "ab1"]);
  expect(await ids({ prefix: "c" })).toEqual(["cd"]);
  expect(await ids({ prefix: "%" })).toEqual([]);
  expect(await world.json(["status", "ab"])).toMatchObject({ exit: 2, error_code: "AMBIGUOUS_RUN" });
});

test("a store from a newer larch, or a damaged one, is refused with its cause", async () => {
  using world = createWorld();
  const path = join(world.larchHome, "larch.db");
  using db = new Database(path);
  db.run("PRAGMA user_version = 999");
  expect(await world.json(["runs"])).toMatchObject({ exit: 2, error_code: "STORE_TOO_NEW" });
  await Bun.write(path, "not a database, but long enough to be taken for one".repeat(10));
  expect(await world.json(["runs"])).toMatchObject({ exit: 2, error_code: "STORE_UNREADABLE" });
});
