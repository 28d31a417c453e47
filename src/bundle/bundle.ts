import * as v from "valibot";
import type { Host } from "../api/index.ts";
import { LarchError } from "../base/errors.ts";
import { describeIssues } from "../base/parse.ts";
import { packCommits, unpackCommits } from "../git/pack.ts";
import { StoredTrees } from "../store/stored-trees.ts";
import type { RunEvent, RunRecord, StepRecord } from "../store/types.ts";
import { runRef } from "../trees/branch.ts";

type Machine = Pick<Host, "store" | "repository" | "config">;

/** A run as JSON, which another machine can go on with. It holds nothing that binds it to the one that it left. */
export interface RunBundle {
  version: 1;
  record: Omit<RunRecord, "folder" | "repository" | "repositoryConfig">;
  /** In the order in which they finished. */
  steps: [key: string, step: StepRecord][];
  events: RunEvent[];
  /** The commits of its trees, as a git pack in base64. */
  pack: string;
}

const Name = v.pipe(v.string(), v.regex(/^[\w][\w.-]{0,99}$/));

const Bundle = v.object({
  version: v.literal(1, "is a format that this larch does not know"),
  record: v.looseObject({
    id: Name,
    command: Name,
    revision: v.number(),
    title: v.string(),
    options: v.object({ budget: v.optional(v.number()), wait: v.optional(v.boolean()), sandbox: v.boolean() }),
    state: v.picklist(["running", "waiting", "paused", "stalled", "interrupted", "done", "failed", "refused"]),
    createdAt: v.number(),
    updatedAt: v.number(),
    parkedAt: v.optional(v.string()),
    note: v.optional(v.string()),
  }),
  steps: v.array(
    v.tuple([
      v.string(),
      v.object({
        value: v.optional(v.unknown()),
        trees: v.optional(StoredTrees),
      }),
    ]),
  ),
  events: v.array(v.looseObject({ type: v.string() })),
  pack: v.string(),
});

/** `have` names commits that the other machine can get by itself: they and their history stay out of the pack. */
export async function exportRun(host: Machine, run: RunRecord, have: string[] = []): Promise<RunBundle> {
  const store = await host.store();
  const { folder: _folder, repository: _repository, repositoryConfig: _config, ...record } = run;
  const steps = [...(await store.steps(run.id))].filter(([, step]) => !step.uncaptured && !step.progress);
  const events = (await store.events(run.id)).map(({ id: _id, ...event }) => event);
  const pack = await packCommits(await host.repository(), commitsOf(steps), have);
  return { version: 1, record, steps, events, pack: pack.toBase64() };
}

export function parseBundle(text: string): RunBundle {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), Bundle), text);
  if (result.success) return result.output as RunBundle;
  const message = `The run's bundle cannot be read (${describeIssues(result.issues)[0]}).`;
  throw new LarchError("BAD_BUNDLE", message, "Run `larch upgrade`, or make the bundle again where the run began.");
}

/**
 * Puts the run into this machine's store, over an older copy of it. The sandbox and the repository's settings are
 * this machine's own: a bundle cannot loosen them.
 */
export async function importRun(host: Machine, bundle: RunBundle): Promise<RunRecord> {
  const [store, repository, config] = await Promise.all([host.store(), host.repository(), host.config()]);
  const { id } = bundle.record;
  const commits = commitsOf(bundle.steps);
  await unpackCommits(repository, Uint8Array.fromBase64(bundle.pack), commits);
  for (const commit of commits) await repository.setRef(runRef(id, "checkpoints", commit), commit);

  const record: RunRecord = {
    ...bundle.record,
    options: { ...bundle.record.options, sandbox: true },
    folder: repository.root,
    repository: repository.commonDir,
    repositoryConfig: config.repository,
  };
  const lease = (await store.get(id)) ? await store.claim(id) : await store.create(record);
  try {
    for (const [key, step] of bundle.steps) await lease.writeStep(key, step);
    const known = new Set((await store.events(id)).map(identity));
    for (const event of bundle.events) if (!known.has(identity(event))) await lease.append(event);
    await lease.update({ envelope: undefined, parkedAt: undefined, note: undefined, ...record });
  } finally {
    await lease.release();
  }
  return record;
}

function commitsOf(steps: RunBundle["steps"]): string[] {
  const states = steps.flatMap(([, { trees = {} }]) => Object.values(trees));
  return [...new Set(states.flatMap(({ head, checkpoint }) => [head, checkpoint]))];
}

/** An event keeps its content from store to store, but not its number or time. */
function identity(event: RunEvent): string {
  return JSON.stringify({ ...event, id: undefined, at: undefined });
}
