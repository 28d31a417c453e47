import type { Dirs, Env } from "../base/dirs.ts";
import { LarchError, messageOf } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import type { Confinement, Grants, Refusal, Sandbox } from "../sandbox/types.ts";
import { priceCall } from "./prices.ts";
import type { Member } from "./roster.ts";
import type { CallUsage } from "./usage.ts";
import type { VendorContext, VendorEvent, VendorRequest, VendorResult } from "./vendor.ts";
import { startWatchdog } from "./watchdog.ts";

export interface Stage {
  config: Config;
  env: Env;
  dirs: Dirs;
  sandbox: Sandbox;
  /** Its `grants` are what the folder needs; the vendor's own are added. */
  confinement: Omit<Confinement, "setting">;
  signal: AbortSignal;
  accepts?(text: string): boolean;
  onEvent(event: VendorEvent): void;
}

export interface Attempt {
  result: VendorResult;
  usage: CallUsage;
  model?: string;
  refusals: Refusal[];
}

/** How long a vendor that was told to stop may take over it. */
const GRACE_MS = 10_000;
const MAX_REFUSALS = 50;

/** One call to one vendor, confined and watched. */
export async function attempt(member: Member, request: VendorRequest, stage: Stage): Promise<Attempt> {
  const { vendor, settings } = member;
  const { config, env, dirs, sandbox, confinement } = stage;
  const { call_minutes, idle_minutes } = config.limits;
  using watchdog = startWatchdog(call_minutes * 60_000, vendor.streams ? idle_minutes * 60_000 : undefined);
  const over = new AbortController();
  const signal = AbortSignal.any([stage.signal, watchdog.signal, over.signal]);
  const refusals = new Map<string, Refusal>();

  const context: VendorContext = {
    settings,
    env,
    dirs,
    signal,
    scratch: confinement.scratch,
    confined: sandbox.enabled,
    accepts: stage.accepts,
    async spawn(spec, needs = {}) {
      const result = await sandbox.spawn(
        {
          ...confinement,
          grants: joinGrants([confinement.grants, needs, settings]),
          hide: [...(confinement.hide ?? []), ...(needs.hide ?? [])],
          reads: settings.reads ?? vendor.reads ?? "all",
          setting: `[vendors.${member.name}]`,
        },
        { ...spec, signal: spec.signal ? AbortSignal.any([signal, spec.signal]) : signal },
      );
      for (const seen of result.refusals) if (refusals.size < MAX_REFUSALS) refusals.set(seen.target, seen);
      return result;
    },
    emit(event) {
      if (signal.aborted) return;
      watchdog.notice(event);
      stage.onEvent(event);
    },
  };

  const answered = Promise.try(() => vendor.run(request, context)).catch(asCrash);
  let result = await Promise.race([answered, givenUp(signal)]).finally(() => over.abort());
  if ("failure" in result && watchdog.signal.aborted) {
    result = { ...result, failure: { ...result.failure, kind: "timeout", message: watchdog.signal.reason } };
  }
  const model = result.model ?? request.model;
  return { result, model, usage: usageOf(result, model, config), refusals: [...refusals.values()] };
}

function asCrash(error: unknown): VendorResult {
  if (error instanceof LarchError && /^(?:SANDBOX|CONFIG)/.test(error.code)) throw error;
  return { failure: { kind: "crash", message: messageOf(error) } };
}

function givenUp(signal: AbortSignal): Promise<VendorResult> {
  const failure = { kind: "timeout", message: "It did not stop when it was told to." } as const;
  return new Promise((resolve) => {
    signal.addEventListener("abort", () => setTimeout(() => resolve({ failure }), GRACE_MS).unref());
  });
}

export function joinGrants(all: Grants[]): Grants {
  return {
    read: all.flatMap(({ read = [] }) => read),
    write: all.flatMap(({ write = [] }) => write),
    hosts: all.flatMap(({ hosts = [] }) => hosts),
    env: all.flatMap(({ env = [] }) => env),
    ports: all.flatMap(({ ports = [] }) => ports),
  };
}

function usageOf(result: VendorResult, model: string | undefined, { prices }: Config): CallUsage {
  const {
    fresh_input_tokens = 0,
    cached_input_tokens = 0,
    cache_write_tokens = 0,
    output_tokens = 0,
  } = result.usage ?? {};
  const tokens = { fresh_input_tokens, cached_input_tokens, cache_write_tokens, output_tokens };
  const usedTokens = Object.values(tokens).some(Boolean);
  // A call that was turned away used nothing. One that was ended midway used an unknown amount.
  const turnedAway = "failure" in result && result.failure.kind !== "timeout" && result.usage?.usd !== null;
  const priced = usedTokens ? priceCall(model, tokens, prices) : turnedAway ? 0 : null;
  const usage = { ...tokens, usd: result.usage?.usd ?? priced };
  const throughCache = cached_input_tokens + cache_write_tokens;
  if (throughCache === 0 || priced === null) return usage;
  const asFresh = {
    fresh_input_tokens: fresh_input_tokens + throughCache,
    cached_input_tokens: 0,
    cache_write_tokens: 0,
  };
  const uncached = priceCall(model, { ...asFresh, output_tokens }, prices) ?? priced;
  return { ...usage, saved_usd: Number((uncached - priced).toFixed(8)) };
}
