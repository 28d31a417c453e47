// What a journal from another machine may say about git: these values become paths and arguments.
import * as v from "valibot";

export const Commit = v.pipe(v.string(), v.regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/));

const TreeName = v.pipe(
  v.string(),
  v.check((name) => !name.split("/").includes(".."), "must not leave the run's folder"),
);

export const StoredTrees = v.record(TreeName, v.object({ head: Commit, checkpoint: Commit, sequence: v.number() }));
