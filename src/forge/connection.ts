import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "../base/dirs.ts";
import { configError, LarchError, messageOf } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Config } from "../config/schema.ts";
import { redact } from "../safety/redact.ts";
import type { ForgeAdapter, ForgeContext, ForgeServer } from "./adapter.ts";
import { conditionalFetch } from "./conditional.ts";
import { forgeError, isForgeFault } from "./faults.ts";
import type { Site } from "./location.ts";
import { createRest } from "./rest.ts";

export interface ConnectOptions {
  registry: { forge(name: string): Promise<ForgeAdapter | undefined>; forgeNames(): Promise<string[]> };
  env: Env;
  config: Config;
  signal: AbortSignal;
  /** Told when a rate limit makes a request wait. */
  warn?(text: string): void;
  /** Runs just before each request that may write, and each use of git's remote. It throws to prevent that. */
  beforeWrite?(): Promise<void>;
}

/** One server through its adapter, with what the core adds to each. */
export interface Connection extends Pick<ForgeContext, "pause" | "warn"> {
  type: string;
  title: string;
  server: ForgeServer;
  trustedBots: string[];
  account(): Promise<string | undefined>;
  /** Takes the author of something that larch has just written, for where the server does not name the account. */
  learnAccount(login: string): void;
  /** Creates what `find` does not find. After a lost reply it looks again before it tries again. */
  once<Value>(find: () => Promise<Value | undefined>, create: () => Promise<Value>): Promise<Value>;
  /** The same part of the adapter, but an error of its own code names the plugin. */
  guard<Part extends object>(part: Part): Part;
}

const RETRIES = 3;

export async function connect(site: Site, options: ConnectOptions): Promise<Connection> {
  const adapter = await findAdapter(site, options.registry);
  const type = adapter.name.replace(/^builtin:/, "");
  const { title = type } = adapter;
  const context = createContext(site, { type, title }, options);
  const guard = <Part extends object>(part: Part): Part => guarded(part, type, options.signal);
  const server = guard(await guard(adapter).connect(context));
  const named = lazy(() => server.account());
  let learned: string | undefined;
  return {
    type,
    title,
    server,
    trustedBots: options.config.github.trusted_bots,
    guard,
    pause: context.pause,
    warn: context.warn,
    account: async () => (await named()) ?? learned,
    learnAccount(login) {
      learned = login;
    },
    async once(find, create) {
      for (let tries = 1; ; tries++) {
        const found = await find();
        if (found !== undefined) return found;
        try {
          return await create();
        } catch (error) {
          if (tries > RETRIES || !isForgeFault(error, "unavailable")) throw error;
          await context.pause(tries ** 2);
        }
      }
    },
  };
}

async function findAdapter({ host, entry }: Site, registry: ConnectOptions["registry"]): Promise<ForgeAdapter> {
  const type = entry?.type ?? "builtin:github";
  const adapter = await registry.forge(type);
  if (adapter) return adapter;
  const known = await registry.forgeNames();
  const hint = didYouMean(
    type,
    known,
    `The types are ${known.join(", ")}. \`larch plugins new NAME --forge\` adds one.`,
  );
  throw configError(`config.toml: forges."${host}" has the unknown type "${type}".`, hint);
}

function createContext(site: Site, { type, title }: Pick<Connection, "type" | "title">, options: ConnectOptions) {
  const { env, config, signal, beforeWrite, warn = () => {} } = options;
  const { retry_seconds, rate_limit_seconds } = config.github;
  const context: ForgeContext = {
    ...site,
    config,
    env,
    signal,
    warn,
    fetch: conditionalFetch(signal, beforeWrite),
    fail: (fault, cause, hint, status) => forgeError(type, { fault, cause, hint, status }),
    pause: (times = 1) => sleep(retry_seconds * 1000 * times, undefined, { signal }),
    rest: (wanted) => createRest({ ...context, title, rateLimitSeconds: rate_limit_seconds }, wanted),
    token(...usual) {
      const variables = site.entry?.token_env ? [site.entry.token_env] : usual;
      const token = variables.map((name) => env[name]?.trim()).find(Boolean) ?? "";
      if (/^[!-~]+$/.test(token)) return token;
      const code = type === "github" ? "NO_GITHUB_TOKEN" : "NO_FORGE_TOKEN";
      throw new LarchError(code, `There is no ${title} token for ${site.host}.`, `Set ${variables.join(" or ")}.`);
    },
  };
  return context;
}

function guarded<Part extends object>(part: Part, name: string, signal: AbortSignal): Part {
  const blame = (error: unknown): never => {
    if (error instanceof LarchError || signal.aborted) throw error;
    const message = `The forge plugin ${name} failed: ${redact(messageOf(error))}`;
    throw new LarchError("PLUGIN_BROKEN", message, "Mend the plugin, or tell its author.", { cause: error });
  };
  const guardMember = (member: unknown): unknown => {
    if (member?.constructor === Object) return guarded(member as object, name, signal);
    if (typeof member !== "function") return member;
    return (...args: unknown[]) => {
      try {
        const result = member.apply(part, args);
        return result instanceof Promise ? result.catch(blame) : result;
      } catch (error) {
        return blame(error);
      }
    };
  };
  // A proxy of the part itself could not stand in for the members of a frozen one.
  return new Proxy({} as Part, { get: (_, key) => guardMember(Reflect.get(part, key)) });
}
