import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import { addUsage } from "../agent/usage.ts";
import type { Skill } from "../api/index.ts";
import type { ArgumentDefinitions, Arguments } from "../arguments/definitions.ts";
import { type Parsed, parseJobs, readRunFlags } from "../arguments/parse.ts";
import { excerpt, plural, printable } from "../base/text.ts";
import { RUN_FORMAT } from "../journal/routines.ts";
import { type Ending, endingOfError, endingOfResult } from "../outcome/envelope.ts";
import { interrupted } from "../outcome/parking.ts";
import type { InnerHost } from "../session/inner-host.ts";
import type { RunRecord } from "../store/types.ts";
import { execute } from "./execute.ts";

/** Starts a run of a skill, or one for each input that its `prepare` gives. */
export async function start(outer: InnerHost, skill: Skill, args: Parsed, id?: string): Promise<Ending> {
  const flags = readRunFlags(args);
  const jobs = typeof args.jobs === "string" ? parseJobs(args.jobs) : 1;
  const host = outer.derive({ confined: flags.sandbox ?? true });
  const [config, repository] = await Promise.all([host.config(), host.findRepository()]);
  const result = await skill.withoutRun?.(host, args as Arguments<ArgumentDefinitions>);
  if (result) return endingOfResult({ command: skill.name }, result);
  const prepared = skill.prepare ? await skill.prepare(host, args as Arguments<ArgumentDefinitions>) : args;
  const inputs: unknown[] = Array.isArray(prepared) ? prepared : [prepared];

  const startOne = async (given: unknown): Promise<Ending> => {
    if (host.signal.aborted) throw interrupted();
    const input = JSON.parse(JSON.stringify(given ?? null));
    const parked = await skill.fetch?.(host, { input });
    if (parked) return host.resume(parked, flags);
    const record: RunRecord = {
      id: (inputs.length === 1 && id) || randomBytes(6).toString("hex"),
      command: skill.name,
      revision: skill.revision ?? 1,
      format: RUN_FORMAT,
      title: excerpt(printable(skill.title?.(input) ?? ""), 100),
      background: skill.background,
      input,
      options: { sandbox: true, budget: config.budget, ...flags },
      folder: config.folder,
      repository: repository?.commonDir,
      repositoryConfig: config.repository,
      state: "running",
      createdAt: Date.now(),
      updatedAt: Date.now(),
    };
    return execute(host, skill, record, await (await host.store()).create(record));
  };
  if (inputs.length === 1) return startOne(inputs[0]);
  const failed = (error: unknown): Ending => endingOfError({ command: skill.name }, error);
  return joinEndings(await pLimit(jobs).map(inputs, (input) => startOne(input).catch(failed)));
}

/** Several runs end as the worst of them did. */
function joinEndings(endings: Ending[]): Ending {
  const { envelope: worst, exit } = endings.reduce((a, b) => (b.exit > a.exit ? b : a));
  const runs = endings.map(({ envelope }) => envelope);
  const usage = addUsage(runs.map(({ usage }) => usage));
  const message = `${runs.filter(({ ok }) => ok).length} of ${plural(runs.length, "run")} finished.`;
  const lines = runs.map(
    ({ run, outcome, message: said, hint, ok }) => `${run ?? "-"}  ${outcome}: ${said}${ok ? "" : ` ${hint ?? ""}`}`,
  );
  const { ok, command, outcome, error_code, hint } = worst;
  const envelope = { ok, command, run: null, outcome, error_code, message, hint: ok ? null : hint, usage, runs };
  return { envelope, exit, display: [...lines, message].join("\n") };
}
