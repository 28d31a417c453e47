import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Env } from "../base/dirs.ts";
import { messageOf } from "../base/errors.ts";
import { excerpt, sha256 } from "../base/text.ts";
import { runProcess } from "../sandbox/process.ts";
import { repeat } from "./background.ts";

/** A program of the user's that prints a key. It runs outside the sandbox, and never in a repository's folder. */
export interface KeyHelper {
  /** Where the user set it, for messages. */
  name: string;
  argv: string[];
  cwd: string;
  env: Env;
  /** How long its key lasts. */
  lifetimeMs: number;
}

/** Calls that start together ask a helper once, since it may want the user's fingerprint each time. */
export interface KeyRing {
  /** Keeps a fresh key in a file in `home`, for as long as the call lasts. Throws where the helper gives none. */
  lend(helper: KeyHelper, home: string, signal: AbortSignal): Promise<AsyncDisposable & { path: string }>;
  /** For a key that the server refused. */
  forget(helper: KeyHelper): void;
}

const TIMEOUT_MS = 120_000;
const POLL_MS = 1000;

export function createKeyRing(): KeyRing {
  const known = new Map<string, { key: Promise<string>; until: number; signal: AbortSignal }>();
  const idOf = (helper: KeyHelper): string => sha256(JSON.stringify(helper));
  const forget = (helper: KeyHelper): void => void known.delete(idOf(helper));

  const keyOf = (helper: KeyHelper, signal: AbortSignal): Promise<string> => {
    const held = known.get(idOf(helper));
    if (held && Date.now() < held.until) {
      // The call that asked may end before the helper does.
      return held.key.catch((error) => (held.signal.aborted ? keyOf(helper, signal) : Promise.reject(error)));
    }
    const entry = { key: ask(helper, signal), until: Number.POSITIVE_INFINITY, signal };
    known.set(idOf(helper), entry);
    entry.key.then(
      () => Object.assign(entry, { until: Date.now() + helper.lifetimeMs }),
      () => forget(helper),
    );
    return entry.key;
  };

  return {
    forget,
    async lend(helper, home, signal) {
      let key = await keyOf(helper, signal);
      await using stack = new AsyncDisposableStack();
      const path = join(home, "key");
      // Opened before the agent starts, so that no later write follows a path that it could have changed.
      const file = stack.use(await open(path, "wx", 0o600));
      await file.write(key, 0);
      let restsUntil = 0;
      const renew = async (stopped: AbortSignal): Promise<void> => {
        if (Date.now() < restsUntil) return;
        const next = await keyOf(helper, stopped).catch(() => undefined);
        if (next === undefined) restsUntil = Date.now() + helper.lifetimeMs / 4;
        if (next === undefined || next === key) return;
        // Both programs trim the key, so with this padding one write replaces it whole.
        await file.write(next.padEnd((await file.stat()).size), 0);
        key = next;
      };
      stack.use(repeat(renew, POLL_MS));
      const held = stack.move();
      return { path, [Symbol.asyncDispose]: () => held.disposeAsync() };
    },
  };
}

async function ask({ name, argv, cwd, env }: KeyHelper, signal: AbortSignal): Promise<string> {
  const result = await runProcess({ argv, cwd, env, signal, timeoutMs: TIMEOUT_MS }).catch((error) => {
    throw new Error(`${name} cannot be started: ${messageOf(error)}`);
  });
  const key = result.stdout.trim();
  if (result.status === 0 && /^[ -~]{1,16384}$/.test(key)) return key;
  const ending = result.ended === "exited" ? `ended with status ${result.status}` : "did not end in time";
  const said = excerpt(key ? result.stderr.replaceAll(key, "…") : result.stderr, 200);
  throw new Error(
    `${name} ${result.status === 0 ? "did not print one line with a key" : ending}${said ? `: ${said}` : "."}`,
  );
}
