import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startPostgres } from "../support/postgres.ts";
import { expectMerged, watchPublished } from "./expectations.ts";
import { RELEASED, RELEASES } from "./recording/format.ts";
import { load, located } from "./recording/restore.ts";
import { issueWorld } from "./worlds.ts";

test.each(RELEASES)("a worker on another machine finishes the run of a dead %s worker", async (release) => {
  await using postgres = await startPostgres();
  using world = issueWorld();
  const cut = load(world, release, "fleet");
  const expectPublishedKept = watchPublished(world);
  const database = await postgres.createDatabase();
  await database.query(located(world, readFileSync(join(RELEASED, release, "fleet.sql"), "utf8")));
  Bun.spawnSync(["git", "clone", "-q", world.github.bare, world.repo], { env: world.env });
  world.env.LARCH_QUEUE_URL = database.url;
  world.configure("[queue]\nlease_seconds = 3\npoll_seconds = 0.05");

  const worked = await world.json(["worker", "--until-empty"]);

  expect(worked).toMatchObject({ exit: 0, runs: [{ run: cut.run, outcome: "merged" }] });
  const { issues } = await world.json(["queue", "list"]);
  expect(issues).toMatchObject([
    { issue: 1, state: "done" },
    { issue: 3, state: "blocked", blocked_by: ["#2"] },
  ]);
  expectMerged(world, cut, issues[0].result);
  expectPublishedKept();
});
