import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { LarchError, messageOf } from "../base/errors.ts";
import { describeIssues, parseJson } from "../base/parse.ts";
import { excerpt, renderDuration } from "../base/text.ts";
import type { Fetch } from "./conditional.ts";
import { type ForgeFault, faultOfStatus, isForgeFault } from "./faults.ts";

type Schema<Value> = v.GenericSchema<unknown, Value>;
type Fields = Record<string, unknown>;

export interface RestOptions {
  /** The root of the API. */
  url: string;
  /** They go to that origin alone. */
  headers: Record<string, string>;
  /** The query that asks for the largest page, such as `{ per_page: 100 }`. */
  pageSize?: Record<string, number>;
}

/**
 * A route is a method and a path, such as `GET /issues/{number}`. The fields that the path does not name are the
 * query of a GET, and the JSON body of any other. A POST is never repeated, as it may have got through.
 */
export interface Rest {
  /** The same client, with this before each path. */
  under(path: string): Rest;
  ask<Value>(route: string, fields: Fields, schema: Schema<Value>): Promise<Value>;
  /** For a write whose reply says nothing. It must still be JSON, or empty. */
  send(route: string, fields?: Fields): Promise<void>;
  text(route: string, fields?: Fields): Promise<string>;
  /** Asks with `page=1`, `page=2` and so on. `page` reads one reply. */
  list<Item>(route: string, fields: Fields, page: Schema<Item[]>, options?: ListOptions<Item>): Promise<Item[]>;
}

export interface ListOptions<Item> {
  /** Asked after each page, with all so far. */
  isEnough?(items: Item[]): boolean;
  /** For a route whose `X-Total-Count` is wrong. */
  miscounts?: boolean;
}

export interface RestContext {
  title: string;
  fetch: Fetch;
  signal: AbortSignal;
  rateLimitSeconds: number;
  fail(fault: ForgeFault, cause: string, hint: string, status?: number): LarchError;
  pause(times?: number): Promise<void>;
  warn(text: string): void;
}

interface Reply {
  name: string;
  text: string;
  headers: Headers;
}

const RETRIES = 3;
const MAX_REDIRECTS = 5;
const MAX_PAGES = 2000;
const USUAL_RETRY_AFTER = 60;
const Said = v.object({ message: v.string() });

const HINTS: Record<ForgeFault, string> = {
  auth: "Set a valid token.",
  forbidden: "Use a token that may read its user, and write to the repository and its issues.",
  not_found: "Check the name and the number. A private repository that the token cannot see gives the same answer.",
  rejected: "Mend that, then try again.",
  rate_limited: "Try again later.",
  unavailable: "Check the network and the server, then try again.",
  bad_reply: "Check the `type` and the `url` in the forge's table in config.toml, and any proxy on the way.",
};

export function createRest(context: RestContext, options: RestOptions): Rest {
  const { title, signal } = context;
  const fail = (fault: ForgeFault, cause: string, status?: number): LarchError =>
    context.fail(fault, cause, HINTS[fault], status);

  /** By itself, fetch would turn a POST to a renamed repository into a GET, and so seem to have written. */
  async function follow(method: string, first: URL, body: string | undefined): Promise<Response> {
    const headers = { accept: "application/json", "content-type": "application/json", "user-agent": "larch" };
    for (let [url, hops] = [first, 0]; ; hops++) {
      const init = { method, body, headers: { ...headers, ...options.headers }, redirect: "manual" as const };
      const response = await context.fetch(url.href, init);
      if (response.status < 300 || response.status >= 400) return response;
      const next = URL.parse(response.headers.get("location") ?? "", url.href);
      if (next?.origin !== first.origin || hops === MAX_REDIRECTS) {
        throw fail("bad_reply", `${first.origin} redirects to ${next?.origin}, where larch does not take the token.`);
      }
      url = next;
    }
  }

  async function attempt(method: string, url: URL, body: string | undefined, mayWait: boolean): Promise<Reply> {
    const name = `${method} ${url.pathname}`;
    const response = await follow(method, url, body).catch((error) => {
      signal.throwIfAborted();
      throw error instanceof LarchError
        ? error
        : fail("unavailable", `${title} did not answer ${name}: ${messageOf(error)}`);
    });
    const { ok, status, headers } = response;
    const text = await response.text();
    if (ok) return { name, text, headers };
    const seconds = Number(headers.get("retry-after")) || USUAL_RETRY_AFTER;
    if (status === 429 && mayWait && seconds <= context.rateLimitSeconds) {
      context.warn(`${title}'s rate limit is reached. Waiting ${renderDuration(seconds * 1000)}.`);
      await sleep(seconds * 1000, undefined, { signal });
      return attempt(method, url, body, false);
    }
    const said = excerpt(parseJson(Said, text)?.message || text || "no reason given", 400).replace(/\.?$/, ".");
    throw fail(faultOfStatus(status), `${title} answered ${status} to ${name}: ${said}`, status);
  }

  async function request(route: string, fields: Fields = {}): Promise<Reply> {
    const { method, url, body } = expand(options.url, route, fields);
    for (let tries = 1; ; tries++) {
      try {
        return await attempt(method, url, body, true);
      } catch (error) {
        if (method === "POST" || tries > RETRIES || !isForgeFault(error, "unavailable")) throw error;
        await context.pause(tries ** 2);
      }
    }
  }

  function parse<Value>(schema: Schema<Value>, { name, text }: Reply): Value {
    const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
    if (result.success) return result.output;
    const [problem] = describeIssues(result.issues);
    throw fail("bad_reply", `The answer to ${name} is not what ${title}'s API describes: ${problem}`);
  }

  return {
    under: (path) => createRest(context, { ...options, url: options.url + path }),
    ask: async (route, fields, schema) => parse(schema, await request(route, fields)),
    async send(route, fields) {
      const reply = await request(route, fields);
      if (reply.text.trim()) parse(v.unknown(), reply);
    },
    text: async (route, fields) => (await request(route, fields)).text,
    async list<Item>(route: string, fields: Fields, schema: Schema<Item[]>, wanted: ListOptions<Item> = {}) {
      const items: Item[] = [];
      for (let [page, last] = [1, ""]; page <= MAX_PAGES; page++) {
        const reply = await request(route, { ...fields, ...options.pageSize, page });
        const found = parse(schema, reply);
        // A route without pages gives its whole list for each.
        if (reply.text === last) return items;
        last = reply.text;
        items.push(...found);
        const link = reply.headers.get("link");
        const total = wanted.miscounts ? null : reply.headers.get("x-total-count");
        const isLast = link ? !link.includes('rel="next"') : found.length === 0 || total === String(items.length);
        if (isLast || wanted.isEnough?.(items)) return items;
      }
      throw fail("bad_reply", `${title}'s answer to ${route} has more than ${MAX_PAGES} pages.`);
    },
  };
}

function expand(root: string, route: string, fields: Fields): { method: string; url: URL; body?: string } {
  const [method = "", template = ""] = route.split(" ");
  const path = template.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(fields[name])));
  const rest = Object.entries(fields).filter(([name, value]) => value !== undefined && !template.includes(`{${name}}`));
  const url = new URL(root + path);
  if (method !== "GET")
    return { method, url, body: rest.length ? JSON.stringify(Object.fromEntries(rest)) : undefined };
  for (const [name, value] of rest) url.searchParams.set(name, String(value));
  return { method, url };
}
