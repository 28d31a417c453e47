import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Attempt, attempt } from "../agent/attempt.ts";
import { pointAtTree } from "../agent/checkout-paths.ts";
import { readReply, strictSchema } from "../agent/reply.ts";
import type { Member } from "../agent/roster.ts";
import type { VendorEvent, VendorFailure } from "../agent/vendor.ts";
import type { AgentCall } from "../api/index.ts";
import { isWithin } from "../base/files.ts";
import { excerpt, printable, sha256 } from "../base/text.ts";
import { renderPrompt } from "../safety/prompt.ts";
import { redact } from "../safety/redact.ts";
import { realPath } from "../sandbox/paths.ts";
import type { Confinement, Refusal } from "../sandbox/types.ts";
import type { RunEvent } from "../store/types.ts";
import type { CallContext } from "./context.ts";
import playgroundPrompt from "./prompts/playground.md" with { type: "text" };

export type Outcome<Reply> = { reply: Reply } | { problems: string[] } | { failure: VendorFailure };

export interface Tried<Reply> extends AsyncDisposable {
  outcome: Outcome<Reply>;
  facts: Record<string, unknown>;
  refusals: Refusal[];
  /** To be stored together with what came of the call. */
  events: RunEvent[];
}

const MAX_ACTIVITIES = 5000;

/** Calls one vendor once. Dispose of the result after it is journaled, so that tidying up never comes first. */
export async function tryVendor<Reply>(
  context: CallContext,
  key: string,
  call: AgentCall<Reply>,
  member: Member,
): Promise<Tried<Reply>> {
  const { session, trees, pool, programs } = context;
  const { host } = session;
  const { role, tree, access = "read", web = false, options = {} } = call;
  const [config, sandbox, checkouts] = await Promise.all([
    host.config(),
    host.sandbox(),
    trees.checkouts(),
    tree && programs.prepare(key, tree),
  ]);
  const mayRun = call.playground && access === "read" && member.vendor.readersRun !== false;
  const playground = tree && mayRun ? await programs.playground(tree) : undefined;
  await using stack = new AsyncDisposableStack();
  const scratch = stack.use(await trees.scratch()).path;
  const confinement = tree
    ? await trees.confine(tree, access, scratch, { playground: playground !== undefined })
    : await stage(call, stack.use(await trees.scratch()).path, scratch, checkouts);
  const cwd = confinement.tree;
  const point = (text: string): string =>
    tree ? pointAtTree(text, [...checkouts, ...otherName(context)], host.dirs.home, cwd) : text;
  // The offer comes last, since it may be there for one seat and not yet for another.
  const offer = playground === undefined ? "" : `\n${renderPrompt(playgroundPrompt, { path: playground })}`;
  const [prompt, shared] = [point(call.prompt) + offer, point(call.shared ?? "")];
  const sharedLength = shared !== "" && prompt.startsWith(shared) ? shared.length : undefined;
  const { model = member.settings.model } = call;
  const schema = strictSchema(call.reply);
  const request = {
    role,
    access,
    cwd,
    prompt,
    sharedLength,
    schema,
    model,
    web,
    options,
    effort: member.settings.effort,
  };

  const cacheKey = (): string => sha256(JSON.stringify([member.name, model, access, web, schema, shared]));
  using turn = sharedLength && member.vendor.caches ? await context.stagger(cacheKey()) : undefined;
  using _ = await pool.admit(member);
  if (tree && access === "write") trees.folderOf(tree).beginWriting();
  session.log({ type: "call_start", key, role, vendor: member.name });
  await session.flush();
  const began = Date.now();
  let activities = 0;
  const onEvent = (event: VendorEvent): void => {
    turn?.begun();
    if ((event.type !== "text" && event.type !== "tool_start") || ++activities > MAX_ACTIVITIES) return;
    const text = event.type === "text" ? event.text : `${event.tool} ${event.detail}`;
    session.log({
      type: "activity",
      key,
      text: excerpt(redact(printable(text.slice(0, 4000)).replaceAll(`${cwd}/`, "")), 300),
    });
  };
  const { signal } = session;
  const made = await attempt(member, request, {
    config,
    env: host.env,
    dirs: host.dirs,
    sandbox,
    confinement: { ...confinement, hide: call.hide },
    signal,
    onEvent,
    accepts: (text) => "reply" in readReply({ text }, { reply: call.reply }, cwd),
  });

  const outcome = "failure" in made.result ? { failure: made.result.failure } : readReply(made.result, call, cwd);

  const events: RunEvent[] = [
    ...made.refusals.map((refusal): RunEvent => ({ type: "refusal", key, refusal })),
    {
      type: "call_end",
      key,
      role,
      vendor: member.name,
      model: made.model,
      ms: Date.now() - began,
      outcome: endingOf(outcome, signal),
      usage: made.usage,
    },
  ];
  events.forEach(session.observe);
  warnOfUnknownCost(context, member, made);
  const kept = stack.move();
  return {
    outcome,
    events,
    facts: made.result.facts ?? {},
    refusals: made.refusals,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

function endingOf<Reply>(
  outcome: Outcome<Reply>,
  signal: AbortSignal,
): Extract<RunEvent, { type: "call_end" }>["outcome"] {
  if ("failure" in outcome) return signal.aborted ? "interrupted" : outcome.failure.kind;
  return "reply" in outcome ? "ok" : "invalid";
}

/** A folder with just the call's files, for a call without a tree. */
async function stage(
  { files = {}, access = "read" }: Pick<AgentCall<unknown>, "files" | "access">,
  folder: string,
  scratch: string,
  checkouts: string[],
): Promise<Omit<Confinement, "setting">> {
  const tree = join(folder, "files");
  await mkdir(tree);
  for (const [name, content] of Object.entries(files)) {
    if (!isWithin(resolve(tree, name), tree)) throw new Error(`The file ${name} would lie outside the agent's folder.`);
    await Bun.write(resolve(tree, name), content);
  }
  return { tree, access, scratch, checkouts, grants: {} };
}

/** The checkout as the user's shell spells it, where they reached it by a symlink. */
function otherName({ session: { host, record } }: CallContext): string[] {
  for (let path = host.env.PWD ?? "/"; path !== "/"; path = resolve(path, "..")) {
    if (realPath(path) === record.folder) return [path];
  }
  return [];
}

function warnOfUnknownCost({ session }: CallContext, { name }: Member, { usage, result }: Attempt): void {
  if (session.record.options.budget === undefined || usage.usd !== null || "failure" in result) return;
  const counted = result.usage ? "counts its tokens at the dearest rates; see [prices]" : "cannot count its calls";
  session.once("warn", `The price of ${name} is unknown, so the budget ${counted}.`);
}
