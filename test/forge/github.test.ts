import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { validate } from "@octokit/graphql-schema";
import * as queries from "../../plugins/forges/github/queries.ts";
import { serveGitHub } from "../support/github.ts";
import { createWorld, PROJECT } from "../support/world.ts";
import { forgeOf } from "./open.ts";

test("each GraphQL query is valid against GitHub's schema, and none stands elsewhere", () => {
  const faults = Object.entries(queries).flatMap(([name, query]) =>
    validate(query).map(({ message }) => `${name}: ${message}`),
  );
  expect(faults).toEqual([]);
  expect(validate(queries.IN_QUEUE.replace("isInMergeQueue", "isQueued"))).toHaveLength(1);
  const sources = [...new Bun.Glob("{src,plugins}/**/*.ts").scanSync(PROJECT)];
  const holders = sources.filter((file) =>
    /["`](?:query|mutation) [({]/.test(readFileSync(join(PROJECT, file), "utf8")),
  );
  expect(holders).toEqual(["plugins/forges/github/queries.ts"]);
});

test("runs for issues and comments are no checks, and an environment's timer waits for no person", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  const runs = [
    { id: 1, event: "issues", status: "in_progress" },
    { id: 2, event: "push", status: "waiting" },
    { id: 3, event: "push", status: "waiting" },
  ].map((run) => ({ ...run, name: `run ${run.id}`, workflow_id: run.id, check_suite_id: run.id }));
  const app = { slug: "github-actions" };
  const replies = {
    "GET /actions/runs": { workflow_runs: runs },
    "GET /commits/abc/check-runs": {
      check_runs: runs.map(({ id, status }) => ({ id, status, name: `job ${id}`, app, check_suite: { id } })),
    },
    "GET /commits/abc/status": { statuses: [] },
    "GET /actions/runs/2/pending_deployments": [{ wait_timer: 5, reviewers: [] }],
    "GET /actions/runs/3/pending_deployments": [{ wait_timer: 0, reviewers: [{ type: "User" }] }],
  };
  github.intercept(({ line }) => replies[line] && Response.json(replies[line]));
  const checks = await (await forgeOf(world)).checks.on("abc");
  expect(checks.map(({ name, state }) => `${name} ${state}`)).toEqual([
    "job 2 pending",
    "job 3 held",
    "run 2 pending",
    "run 3 held",
  ]);
});

test("asking again what has changed costs no rate limit while nothing has", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  for (let count = 0; count < 200; count++) github.addIssue();
  const [forge, since] = [await forgeOf(world), new Date()];
  const look = () =>
    Promise.all([forge.issues.list({ state: "all", since }), forge.comments.since(since), forge.pulls.since(since)]);
  await look();
  github.requests.length = 0;
  await look();
  expect(new Set(github.requests.map(({ status }) => status))).toEqual(new Set([304]));
});
