import { randomBytes } from "node:crypto";
import { lstat, mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import {
  type Attempt,
  attempt,
  createRoster,
  type Member,
  priceCall,
  readReply,
  renderCost,
  strictSchema,
  sumUsage,
  worstCasePrice,
} from "larch/internal";
import { type CallUsage, excerpt, type Host, plural, redact, type Usage } from "larch/plugin";
import * as v from "valibot";
import { type Check, failed } from "./checks.ts";
import { explainFailure, type Fault, grantFor } from "./live-faults.ts";
import prompt from "./prompts/live.md" with { type: "text" };

/** With the other checks, and the time to end a call, that is a minute. */
const LIMIT_SECONDS = 45;
/** Five requests that each carry a coding agent's own instructions, with nothing cached. */
const ESTIMATE = { fresh_input_tokens: 50_000, cached_input_tokens: 0, cache_write_tokens: 0, output_tokens: 1000 };
const Reply = v.object({ word: v.string() });

/** It needs a temporary file and a here-document, as builds do. Only running it tells the word. */
const SCRIPT = `set -e
file=$(mktemp)
cat > "$file" <<END
$(cksum < seed.txt | cut -d ' ' -f 1)
END
echo "larch$(cat "$file")" | tee word.txt
`;

/** One real call to each vendor that the `earlier` checks found ready, side by side. */
export async function checkLive(host: Host, earlier: Check[]): Promise<{ checks: Check[]; usage: Usage }> {
  const has = (name: string, status: Check["status"]): boolean =>
    earlier.some((check) => check.name === name && check.status === status);
  const obstacle = ["config", "sandbox", "vendors"].find((name) => has(name, "problem"));
  if (obstacle) {
    const detail = `No call was made: mend the problem with the ${obstacle} first.`;
    return { checks: [{ name: "live", status: "note", detail }], usage: sumUsage([]) };
  }
  const probes = Object.entries(await host.probeVendors());
  const names = probes.flatMap(([name, { status }]) => (status === "ready" && has(name, "ok") ? name : []));
  const config = await host.config();
  const roster = createRoster(config, host.registry, host.env, host.dirs);
  const members = (await Promise.all(names.map((name) => roster.forRole("coder", name)))).flat();
  host.info(`Making ${plural(members.length, "real call")}, of up to ${LIMIT_SECONDS} seconds:`);
  for (const member of members) host.info(`  ${member.name}: ${forecast(member, config.prices)}`);

  const spent: CallUsage[] = [];
  const checks = await Promise.all(
    members.map((member) => call(host, member, spent).catch((error) => failed(`${member.name} live`, error))),
  );
  return { checks, usage: sumUsage(spent) };
}

function forecast({ probe, settings }: Member, prices: Parameters<typeof priceCall>[2]): string {
  const { payer = "", model = settings.model } = probe.status === "ready" ? probe : {};
  if (payer.startsWith("nobody")) return `no cost, as it is paid by ${payer}.`;
  const usd = priceCall(model, ESTIMATE, prices) ?? worstCasePrice(ESTIMATE);
  return `about 50,000 tokens, or ${renderCost({ usd, known_usd: usd })} at list prices, paid by ${payer}.`;
}

async function call(host: Host, member: Member, spent: CallUsage[]): Promise<Check & Partial<Pick<Fault, "step">>> {
  const [config, sandbox] = await Promise.all([host.config(), host.sandbox()]);
  // Where a run's trees lie too: a sandbox treats the system's temporary folder differently.
  await mkdir(host.dirs.state, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(host.dirs.state, "doctor-"));
  await using _ = { [Symbol.asyncDispose]: () => rm(folder, { recursive: true, force: true }).catch(() => {}) };
  const [tree, scratch] = [join(folder, "tree"), join(folder, "scratch")];
  await mkdir(scratch);
  const files = { "note.txt": "draft\n", "word.sh": SCRIPT, "seed.txt": randomBytes(8).toString("hex") };
  for (const [name, text] of Object.entries(files)) await Bun.write(join(tree, name), text);

  const { model, effort } = member.settings;
  const request = { role: "coder", cwd: tree, prompt, schema: strictSchema(Reply), model, effort, web: false };
  const call_minutes = Math.min(config.limits.call_minutes, LIMIT_SECONDS / 60);
  const began = Date.now();
  let hasSpoken = false;
  const made = await attempt(
    member,
    { ...request, access: "write", options: {} },
    {
      config: { ...config, limits: { ...config.limits, call_minutes } },
      env: host.env,
      dirs: host.dirs,
      sandbox,
      confinement: { tree, access: "write", scratch, checkouts: [], grants: {} },
      signal: host.signal,
      accepts: (text) => "reply" in readReply({ text }, { reply: Reply }, tree),
      onEvent({ type }) {
        // A program may report its own errors as text.
        hasSpoken ||= type !== "text";
      },
    },
  );
  host.signal.throwIfAborted();
  spent.push(made.usage);

  const name = `${member.name} live`;
  const fault = await findFault(made, tree, member, hasSpoken);
  if (fault) {
    const detail = `It failed to ${fault.step}. ${redact(fault.detail)}`.trim();
    return { name, status: "problem", detail, hint: fault.hint, step: fault.step };
  }
  const took = `${Math.ceil((Date.now() - began) / 1000)} s, ${renderCost(sumUsage([made.usage]))}`;
  return { name, status: "ok", detail: `${made.model ?? "It"} edited a file, ran a command and replied (${took}).` };
}

/** The first step that left no trace. */
async function findFault(made: Attempt, tree: string, member: Member, hasSpoken: boolean): Promise<Fault | undefined> {
  const { result, refusals } = made;
  const [note, word] = await Promise.all([readSmall(join(tree, "note.txt")), readSmall(join(tree, "word.txt"))]);
  const step = note !== "final" ? "edit a file" : /^larch\d+$/.test(word) ? "reply" : "run a command";
  if ("failure" in result) {
    return explainFailure(result.failure, refusals, member, hasSpoken || note === "final" ? step : undefined);
  }
  const read = readReply(result, { reply: Reply }, tree);
  const said = "reply" in read ? `It replied: ${excerpt(read.reply.word, 200)}` : (read.problems[0] ?? "");
  if (step === "reply" && "reply" in read && read.reply.word.trim() === word) return undefined;
  const table = `[vendors.${member.name}]`;
  const hints = {
    "edit a file": `Its model may be unable to use tools: set another under ${table}.`,
    "run a command": `If the reply names a path or a program, grant it with read under ${table}. Else set another model.`,
    reply: `Its model or server cannot keep to a schema: set another model under ${table}.`,
  };
  return { step, detail: said, hint: grantFor(refusals) ?? hints[step] };
}

/** An agent wrote it, so it may be a pipe or a link. */
async function readSmall(path: string): Promise<string> {
  const found = await lstat(path).catch(() => undefined);
  return found?.isFile() && found.size < 1024 ? (await Bun.file(path).text()).trim() : "";
}
