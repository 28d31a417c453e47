import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "../base/lock.ts";
import { sha256 } from "../base/text.ts";
import { runProcess } from "../sandbox/process.ts";
import { inBackground, repeat } from "./background.ts";
import { expiryOf, type Login, readLogin } from "./login.ts";
import { closeAbandonedLoans, closeLoan, exchangeTokens, loanFiles, openLoan } from "./login-exchange.ts";
import type { VendorContext } from "./vendor.ts";

/** A copy of the user's login for one call, kept in step with theirs in both directions. */
export interface Loan extends AsyncDisposable {
  /** The program's own folder, with the copy in it. */
  home: string;
  /** Whether another program refreshed the login meanwhile, which spends the tokens that this call began with. */
  wasOvertaken(): Promise<boolean>;
}

const POLL_MS = { file: 100, keychain: 2000 };
/** Claude Code and Codex refresh a token in its last five minutes. */
const REFRESH_WINDOW_MS = 5.5 * 60_000;
/** How long a launch that is expected to refresh holds back the next. */
const HEAD_START_MS = 10_000;
const OVERTAKE_GRACE_MS = 500;

export async function lendLogin(login: Login, { dirs, signal, emit }: VendorContext): Promise<Loan> {
  const loans = join(dirs.state, "logins", sha256(login.file).slice(0, 16));
  const loan = join(loans, crypto.randomUUID());
  const { home, alive } = loanFiles(loan);
  await using stack = new AsyncDisposableStack();
  // A refresh token works once. So while one is due, calls start one at a time, until one has refreshed it.
  const launch = stack.use(await lock([join(loans, "launch.lock")], signal));
  await closeAbandonedLoans(loans);
  stack.use(await lock([alive]));
  stack.use(startKeeper(loan));
  stack.defer(() => closeLoan(loan).catch((error) => emit({ type: "text", text: error.message })));
  mkdirSync(home, { mode: 0o700 });
  await openLoan(loan, login);
  if (expiryOf(login, await readLogin(login)) > Date.now() + REFRESH_WINDOW_MS) launch[Symbol.dispose]();
  stack.adopt(setTimeout(launch[Symbol.dispose], HEAD_START_MS), clearTimeout);

  let overtaken = false;
  const exchange = async (): Promise<void> => {
    const side = await exchangeTokens(loan).catch(() => undefined);
    if (side) launch[Symbol.dispose]();
    overtaken ||= side === "call";
  };
  stack.use(repeat(exchange, POLL_MS[login.keychain ? "keychain" : "file"]));
  const held = stack.move();
  return {
    home,
    async wasOvertaken() {
      await sleep(OVERTAKE_GRACE_MS);
      await exchange();
      return overtaken;
    },
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

/** A shell that outlives a killed larch, and then runs it once more to return the tokens. */
function startKeeper(loan: string): AsyncDisposable {
  const larch = Bun.isStandaloneExecutable
    ? [process.execPath]
    : [process.execPath, join(import.meta.dir, "../main.ts")];
  const argv = ["/bin/sh", "-c", 'read -r _; exec "$@"', "larch", ...larch, "return-login", loan];
  return inBackground((signal) => runProcess({ argv, cwd: "/", env: process.env, lifeline: true, signal }));
}
