import { posix } from "node:path";
import { normaliseText, planFiles } from "larch/internal";
import { excerpt, type Host, parseJson } from "larch/plugin";
import * as v from "valibot";
import { packageCalls } from "./commands.ts";
import type { Drafter } from "./draft.ts";

const Manifest = v.object({ scripts: v.optional(v.record(v.string(), v.unknown()), {}) });

/** One defect for each `npm run NAME` that no package.json provides for. Nothing is run. */
export async function findPackageDefects(host: Host, { job, entries }: Drafter, plan: string): Promise<string[]> {
  const calls = packageCalls(plan);
  // A plan often leaves out the folder that it means, and may add the script to any manifest that it changes.
  const isManifest = (path: string): boolean => posix.basename(path) === "package.json";
  if (calls.length === 0 || planFiles(plan).some(({ path }) => isManifest(path))) return [];
  const repository = await host.repository();
  let unknown = calls;
  for (const path of entries.keys().filter(isManifest)) {
    const manifest = parseJson(Manifest, normaliseText((await repository.readFile(job.commit, path)) ?? ""));
    unknown = unknown.filter(({ name }) => !Object.hasOwn(manifest?.scripts ?? {}, name));
    if (unknown.length === 0) break;
  }
  const defect = "no package.json has that script, and the plan changes none";
  return unknown.map(({ line }) => `\`${excerpt(line, 200)}\`: ${defect}`);
}
