import { addAbortListener } from "node:events";
import { describeIssues, isLoopback, renderDuration } from "larch/internal";
import { type ForgeContext, isForgeFault, type LarchError } from "larch/plugin";
import { Octokit } from "octokit";
import * as v from "valibot";
import { explain } from "./failures.ts";
import type { Server } from "./server.ts";

type Parameters = Record<string, unknown>;
type Schema<Value> = v.GenericSchema<unknown, Value>;

/** A route such as `GET /issues/{number}` lies under the repository; one such as `GET //user` under the API's root. */
export interface Client {
  slug: string;
  ask<Value>(route: string, parameters: Parameters, schema: Schema<Value>): Promise<Value>;
  send(route: string, parameters: Parameters): Promise<void>;
  list<Item>(route: string, parameters: Parameters, item: Schema<Item>, options?: ListOptions<Item>): Promise<Item[]>;
  /** A query gets the repository as `$owner` and `$name`. Gives undefined where the server lacks what it names. */
  graphql<Value>(query: string, variables: Parameters, schema: Schema<Value>): Promise<Value | undefined>;
  /** Tries again after a request that got no answer, and says whether this is such a repeat. */
  insist<Value>(work: (isRepeat: boolean) => Promise<Value>): Promise<Value>;
  pause(): Promise<void>;
}

interface ListOptions<Item> {
  /** Names the list in a reply that is an object. */
  field?: string;
  /** Asked after each page, with all so far. */
  isEnough?(items: Item[]): boolean;
}

const RETRIES = 3;
const UNPACED = { key: () => ({ schedule: () => Promise.resolve() }) };
/** What a write is answered with: JSON or nothing, and never a proxy's page. */
const Receipt = v.union([v.nullish(v.literal("")), v.looseObject({})]);

/** Gives the client of each repository. */
export function createClient(context: ForgeContext, server: Server): (slug: string) => Client {
  const { signal, pause } = context;
  const octokit = createOctokit(context, server);
  const badReply = (cause: string): LarchError =>
    context.fail("bad_reply", cause, "Check GITHUB_API_URL, and any proxy on the way.");

  /** The plugins' waits cannot be cancelled, so Ctrl-C leaves them behind. */
  async function attempt<Value>(request: string, work: () => Promise<Value>): Promise<Value> {
    signal.throwIfAborted();
    const aborted = Promise.withResolvers<never>();
    using _ = addAbortListener(signal, aborted.reject);
    try {
      return await Promise.race([work(), aborted.promise]);
    } catch (error) {
      signal.throwIfAborted();
      throw explain(context, error, request);
    }
  }

  function parse<Value>(schema: Schema<Value>, data: unknown, request: string): Value {
    const result = v.safeParse(schema, data);
    if (result.success) return result.output;
    throw badReply(`The answer to ${request} is not what GitHub's API describes: ${describeIssues(result.issues)[0]}`);
  }

  async function insist<Value>(work: (isRepeat: boolean) => Promise<Value>): Promise<Value> {
    for (let tries = 1; ; tries++) {
      try {
        return await work(tries > 1);
      } catch (error) {
        if (tries > RETRIES || !isForgeFault(error, "unavailable")) throw error;
        await pause(tries ** 2);
      }
    }
  }

  return (slug) => {
    const expand = (route: string): string => route.replace(/ (\/\/)?/, (_, root) => (root ? " /" : ` /repos/${slug}`));
    const describe = (route: string, parameters: Parameters): string =>
      expand(route).replace(/\{(\w+)\}/g, (_, name) => String(parameters[name]));
    const ask: Client["ask"] = async (route, parameters, schema) => {
      // Repeating a POST blindly could create its thing twice.
      const request = route.startsWith("POST") ? { retries: 0 } : {};
      const name = describe(route, parameters);
      const { data } = await attempt(name, () => octokit.request(expand(route), { ...parameters, request }));
      return parse(schema, data, name);
    };
    return {
      slug,
      ask,
      insist,
      pause,
      send: async (route, parameters) => void (await ask(route, parameters, Receipt)),
      // octokit's own pagination takes an empty reply, a missing field and a 409 for an empty list.
      async list<Item>(route: string, parameters: Parameters, item: Schema<Item>, options: ListOptions<Item> = {}) {
        const { field, isEnough } = options;
        const name = describe(route, parameters);
        const items: Item[] = [];
        let url: string | undefined = octokit.request.endpoint(expand(route), { ...parameters, per_page: 100 }).url;
        while (url) {
          const page: { method: "GET"; url: string } = { method: "GET", url };
          const { data, headers } = await attempt(name, () => octokit.request(page));
          items.push(...parse(v.array(item), field ? data?.[field] : data, name));
          url = isEnough?.(items) ? undefined : /<([^<>]+)>;\s*rel="next"/.exec(headers.link ?? "")?.[1];
        }
        return items;
      },
      async graphql(query, variables, schema) {
        const [owner, name] = slug.split("/");
        const all = query.includes("$owner") ? { owner, name, ...variables } : variables;
        const answer = await attempt("a GraphQL request", () =>
          octokit.graphql(query, all).then(
            (data) => ({ data }),
            (error) => {
              if (error.name !== "GraphqlResponseError") throw error;
              if (query.startsWith("mutation")) throw Object.assign(error, { status: 422 });
            },
          ),
        );
        return answer ? parse(schema, answer.data, "a GraphQL request") : undefined;
      },
    };
  };
}

function createOctokit({ config, fetch, warn }: ForgeContext, server: Server): Octokit {
  const settings = config.github;
  const onLimit = (seconds: number, _request: unknown, _octokit: unknown, retries: number): boolean => {
    if (seconds > settings.rate_limit_seconds || retries >= RETRIES) return false;
    warn(`GitHub's rate limit is reached. Waiting ${renderDuration(seconds * 1000)}.`);
    return true;
  };
  // The plugin spaces writes by seconds, as GitHub advises. A server on this machine needs none of that.
  const isLocal = isLoopback(new URL(server.api).hostname);
  const pacing: object = isLocal ? { write: UNPACED, notifications: UNPACED } : {};
  const quiet = (): void => {};
  const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
  return new Octokit({
    auth: server.token,
    baseUrl: server.api,
    userAgent: "larch",
    log,
    request: { fetch, log },
    retry: {
      retries: RETRIES,
      retryAfterBaseValue: settings.retry_seconds * 1000,
      doNotRetry: [400, 401, 403, 404, 405, 409, 410, 422, 429, 451, 501],
    },
    throttle: { onRateLimit: onLimit, onSecondaryRateLimit: onLimit, ...pacing },
  });
}
