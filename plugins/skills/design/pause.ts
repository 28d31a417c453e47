import { exportRun, importRun, parseBundle, publicBundle, sameSlug } from "larch/internal";
import {
  type Forge,
  type Host,
  type Issue,
  LarchError,
  parseJson,
  plural,
  type Repository,
  type RunRecord,
  redact,
  refusal,
} from "larch/plugin";
import * as v from "valibot";
import type { Input } from "./input.ts";
import { badMarker, hashOf, type Marker, readMarker, renderMarker } from "./pause-marker.ts";

const Manifest = v.object({ version: v.literal(1), run: v.string(), repository: v.string(), issue: v.number() });
/** A bundle must not choose a file for this machine to write. */
const PortableInput = v.object({ out: v.optional(v.undefined()) });

const branchOf = (run: string): string => `refs/heads/larch-logs/design-${run}`;
const folderOf = (run: string): string => `larch-logs/design/${run}`;
/** In the clone that paused the run: the bundle that its own copy matches. */
const receiptOf = (run: string): string => `refs/larch/runs/${run}/paused`;

/** Puts the run on its branch, and a marker in its issue. */
export async function publishPause(host: Host, record: RunRecord): Promise<string | undefined> {
  const { id } = record;
  const steps = await (await host.store()).steps(id);
  const number = (steps.get("issue")?.value as { issue?: { number: number } } | undefined)?.issue?.number;
  if (number === undefined) return "It has no issue, so it can go on only on this machine.";
  const [forge, repository] = await Promise.all([host.forge(), host.repository()]);
  const issue = await forge.issues.get(number);
  const other = readMarker(issue, forge.slug)?.run ?? id;
  if (other !== id) return `#${number} holds the paused run ${other}, so this one can go on only on this machine.`;
  if (!readMarker(issue, forge.slug)) await requireNotMoved(repository, id);

  const head = [steps.get("head")?.value].filter((commit) => typeof commit === "string");
  const bundle = await exportRun(host, record, head);
  // This clone may hold decisions that were never pushed. The other recalls its own.
  const { text, withheld } = publicBundle({ ...bundle, steps: bundle.steps.filter(([key]) => key !== "recall") });
  const manifest = JSON.stringify({ version: 1, skill: "design", run: id, repository: forge.slug, issue: number });
  const commit = await commitFiles(repository, id, { "manifest.json": manifest, "bundle.json": text });
  if (!(await forge.remote.push(branchOf(id), commit, (await forge.remote.tip(branchOf(id))) ?? null))) {
    throw refusal("REMOTE_MOVED", `Someone else is writing to ${branchOf(id)}.`, "Pause again.");
  }
  await forge.issues.setBlock(number, "design-pause", redact(renderMarker(issue, forge.slug, id, commit)));
  await repository.setRef(receiptOf(id), commit);

  const notes = [`Any clone can go on with it: larch design ${number}`];
  if (withheld > 0) notes.unshift(`${plural(withheld, "step")} since a security finding stay on this machine.`);
  if (head[0] && !(await repository.git(["for-each-ref", "--count=1", "--contains", head[0], "refs/remotes"]))) {
    notes.unshift(`It reads the commit ${head[0].slice(0, 12)}, which you must push for another clone to have it.`);
  }
  return notes.join(" ");
}

/** Takes a paused run off the forge, so that it goes on in one place. */
export async function fetchPaused(host: Host, wanted: { run: string } | { input: Input }): Promise<string | undefined> {
  const repository = await host.findRepository();
  const number = repository && (await issueOf(host, repository, wanted));
  if (!repository || number === undefined) return undefined;
  const forge = await host.forge();
  const issue = await forge.issues.get(number);
  const marker = readMarker(issue, forge.slug);
  if ("run" in wanted && marker?.run !== wanted.run) {
    await requireNotMoved(repository, wanted.run);
    throw badMarker(number, marker ? `belongs to the run ${marker.run}` : "is gone");
  }
  if (!marker) return undefined;

  const { run, commit } = marker;
  const isHere = (await repository.resolve(receiptOf(run))) === commit && (await (await host.store()).get(run));
  if (!isHere) await download(host, forge, issue, marker);
  if (hashOf(issue.body) !== marker.body_hash) {
    host.warn(`The body of #${number} has changed since the pause. The run goes on from the text that it began with.`);
  }
  if ("input" in wanted) host.info(`Going on with the paused run ${run}, under the flags that it began with.`);
  await repository.deleteRef(receiptOf(run));
  await forge.issues.setBlock(number, "design-pause", null);
  await forge.remote.push(branchOf(run), null, commit);
  return run;
}

/** The issue whose marker to look at. A run that is here and was never paused costs no request. */
async function issueOf(host: Host, repository: Repository, wanted: { run: string } | { input: Input }) {
  if ("input" in wanted) return wanted.input.out ? undefined : wanted.input.issue;
  const { run } = wanted;
  let commit = await repository.resolve(receiptOf(run));
  if (!commit && /^[\w-]+$/.test(run) && !(await (await host.store()).get(run))) {
    commit = await (await host.forge().catch(unlessWithoutForge))?.remote.fetch(branchOf(run));
  }
  return commit ? (await readManifest(repository, commit, run))?.issue : undefined;
}

async function download(host: Host, forge: Forge, { number }: Issue, { run, commit }: Marker): Promise<void> {
  const repository = await host.repository();
  if ((await forge.remote.fetch(branchOf(run))) !== commit) {
    throw badMarker(number, `names a bundle that is not on the branch larch-logs/design-${run}`);
  }
  const manifest = await readManifest(repository, commit, run);
  const bundle = parseBundle((await repository.readFile(commit, `${folderOf(run)}/bundle.json`)) ?? "");
  const { id, command, input } = bundle.record;
  const isOfIssue = manifest?.issue === number && sameSlug(manifest.repository, forge.slug);
  if (!isOfIssue || id !== run || command !== "design" || !v.is(PortableInput, input)) {
    throw badMarker(number, `names the run ${run}, which is no design of this issue`);
  }
  await forge.remote.fetch(`refs/heads/${(await forge.info()).defaultBranch}`);
  await importRun(host, bundle);
}

/** A receipt without its marker means that another clone took the run. It is said once, and then forgotten. */
async function requireNotMoved(repository: Repository, run: string): Promise<void> {
  if (!(await repository.resolve(receiptOf(run)))) return;
  await repository.deleteRef(receiptOf(run));
  const message = `The pause marker of run ${run} is gone, so the run has probably gone on elsewhere.`;
  throw refusal("RUN_MOVED", message, "To use this machine's older copy all the same, repeat the command.");
}

async function readManifest(repository: Repository, commit: string, run: string) {
  return parseJson(Manifest, (await repository.readFile(commit, `${folderOf(run)}/manifest.json`)) ?? "");
}

/** A commit with no parent, so that pushing it publishes nothing else. */
async function commitFiles(repository: Repository, run: string, files: Record<string, string>): Promise<string> {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const ref = `refs/larch/runs/${run}/bundle`;
  const header = `commit ${ref}\ncommitter larch <larch@localhost> now\n${data(`Pause the design run ${run}\n`)}`;
  const changes = Object.entries(files).map(
    ([name, text]) => `M 100644 inline ${folderOf(run)}/${name}\n${data(text)}`,
  );
  await repository.git(["fast-import", "--quiet", "--force", "--date-format=now"], {
    stdin: header + changes.join(""),
  });
  return (await repository.git(["rev-parse", ref])).trim();
}

function unlessWithoutForge(error: unknown): undefined {
  if (!(error instanceof LarchError) || !/^NO_(?:GITHUB|FORGE)_/.test(error.code)) throw error;
}
