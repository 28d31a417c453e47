// What a forge's plugin supplies: plain requests, one effect each. Redaction, markers, trust, and looking before a
// write is repeated are the core's, which stands between every skill and the adapter.

import type { Env } from "../base/dirs.ts";
import type { LarchError } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import type { ForgeEntry } from "../config/sections/forges.ts";
import type { CodeHost, Tracker } from "./adapter-parts.ts";
import type { Fetch } from "./conditional.ts";
import type { ForgeFault } from "./faults.ts";
import type { Rest, RestOptions } from "./rest.ts";

export interface ForgeAdapter {
  /** The `type` of a `[forges."HOST"]` table. */
  name: string;
  /** How messages call it, such as `Gitea`. Its name by default. */
  title?: string;
  /** Runs once for each command that needs the forge. It makes no request, and throws where there is no token. */
  connect(context: ForgeContext): ForgeServer | Promise<ForgeServer>;
}

/** One server. It has a tracker, a code host or both, for each repository. */
export interface ForgeServer {
  /** The login of the token's owner. Undefined where the server will not say. */
  account(): Promise<string | undefined>;
  /** Whom a token without a name is taken for, until larch has seen a comment of its own. */
  usualAccount?: string;
  /** What the login of each app ends in, such as `[bot]`, where no person's can. */
  botSuffix?: string;
  /** `slug` is the path of the repository, such as `owner/name`. */
  tracker?(slug: string): Tracker;
  codeHost?(slug: string): CodeHost;
}

export interface ForgeContext {
  /** As `origin` or the user names it, with any port. */
  host: string;
  /** Where its pages are, with no slash at the end. */
  url: string;
  /** Its table in config.toml. GitHub needs none. */
  entry?: ForgeEntry;
  /** For `pluginSettings`, and the waits of `[github]`, which hold on every forge. */
  config: Config;
  env: Env;
  signal: AbortSignal;
  /** From the variable that the table's `token_env` names, or else the first of these that is set. Throws for none. */
  token(...variables: string[]): string;
  /** A client for a JSON API, with retries, pages, checked replies and named faults. */
  rest(options: RestOptions): Rest;
  /** For any other client. It has a time limit, repeats each GET with its ETag, and stops a worker that lost its run. */
  fetch: Fetch;
  /** The error to throw. Its fault tells the core whether to try again, to park the run or to go on without. */
  fail(fault: ForgeFault, cause: string, hint: string, status?: number): LarchError;
  /** Waits for so many times `retry_seconds`. */
  pause(times?: number): Promise<void>;
  warn(text: string): void;
}
