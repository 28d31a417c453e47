import { describeIssues } from "larch/internal";
import type { Probe, ProbeContext } from "larch/plugin";
import * as v from "valibot";

const atLeast = (least: number): v.GenericSchema<unknown, number> =>
  v.pipe(v.number("must be a number"), v.integer("must be whole"), v.minValue(least, `must be ${least} or more`));

const Options = v.strictObject(
  {
    max_turns: v.optional(atLeast(2), 60),
    context_tokens: v.optional(atLeast(4096)),
    api_key_env: v.optional(v.string("must be the name of a variable, in quotes")),
  },
  "is not an option",
);

export interface Server {
  /** Where the user configures it, for messages. */
  table: string;
  optionsTable: string;
  url: string;
  host: string;
  model: string;
  key?: string;
  maxTurns: number;
  /** Only where the user sets it. */
  contextTokens?: number;
}

type Trouble = Exclude<Probe, { status: "ready" }>;

export function readServer({ settings, env }: Pick<ProbeContext, "settings" | "env">): Server | Trouble {
  const { name, base_url, model } = settings;
  const table = `[vendors.${name}]`;
  const optionsTable = `[vendors.${name}.options]`;
  if (!base_url || !model) {
    const hint = `Set base_url (for Ollama, "http://127.0.0.1:11434/v1") and model under ${table} in config.toml.`;
    return { status: "missing", problem: base_url ? "It names no model." : "It names no server.", hint };
  }
  const options = v.safeParse(Options, settings.options);
  if (!options.success) {
    const hint = `${optionsTable} takes ${Object.keys(Options.entries).join(", ")}.`;
    return { status: "missing", problem: `${describeIssues(options.issues).join("; ")}.`, hint };
  }
  const { max_turns, context_tokens, api_key_env } = options.output;
  const key = api_key_env && env[api_key_env]?.trim();
  if (api_key_env && !key) {
    return { status: "logged_out", problem: "The variable that api_key_env names is not set.", hint: "Export it." };
  }
  const url = new URL(base_url);
  if (url.pathname === "/") url.pathname = "/v1";
  return {
    table,
    optionsTable,
    url: url.href,
    host: url.host,
    model,
    key,
    maxTurns: max_turns,
    contextTokens: context_tokens,
  };
}

/** The server gets no header but its own key. Bun would give up after five silent minutes, and would obey HTTP_PROXY. */
export function fetchFrom({ key }: Server, target: string | URL | Request, init?: RequestInit): Promise<Response> {
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  return fetch(target, { ...init, headers, redirect: "error", timeout: false, proxy: false });
}
