import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Env } from "../base/dirs.ts";
import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { runProcess } from "../sandbox/process.ts";
import type { ConfinedResult, ConfinedSpec } from "../sandbox/types.ts";
import { type Account, type AccountRules, type Accounts, chooseAccount } from "./account.ts";
import { hostAndPort } from "./adoption.ts";
import { createKeyRing } from "./key-helper.ts";
import { lendLogin } from "./login-loan.ts";
import { findProgram, MAX_REPLY_BYTES, type Program } from "./program.ts";
import type { Unready, Vendor, VendorContext, VendorRequest, VendorResult } from "./vendor.ts";

type Surroundings = Pick<VendorContext, "settings" | "env" | "dirs">;

/** A vendor's own program, which prints one JSON event a line. */
export interface CliVendor extends AccountRules, Pick<Vendor, "name" | "streams" | "reads"> {
  /** Its names on the PATH. */
  programs: string[];
  installHint: string;
  /** The ways to pay that this machine has, or why the settings cannot work. */
  accounts(context: Surroundings): Promise<Accounts | Unready>;
  launch(request: VendorRequest, context: LaunchContext): Promise<Launch>;
}

export interface LaunchContext extends Omit<VendorContext, "spawn"> {
  account: Account;
  /** A folder of this call's own, to stand in for the program's. It holds a copy of the account's login. */
  home: string;
  /** Where the account has a helper: the file in `home` that always holds its latest key. */
  keyFile?: string;
}

export interface Launch {
  args: string[];
  env: Env;
  stdin: string;
  /** Takes the place of `stdin`, for a program that answers while its input is still being written. */
  dialogue?: ReadableStream<Uint8Array>;
  /** Files that the program must not see. */
  hide?: string[];
  /** A folder in `home`, whose programs come before those on the PATH. */
  programs?: string;
  transcript: Transcript;
}

export interface Transcript {
  /** Gets each line of stdout. */
  add(line: string): void;
  /** Gets each line of stderr. */
  addNotice?(line: string): void;
  /** Whether the last event has come, so that a program that lingers can be ended. */
  isComplete(): boolean;
  /** `runAgain` starts the program once more with other arguments, confined as before, to ask it about the call. */
  result(
    process: ConfinedResult,
    runAgain?: (args: string[]) => Promise<ConfinedResult>,
  ): VendorResult | Promise<VendorResult>;
}

const VERSION_TIMEOUT_MS = 30_000;
/** The sandbox makes the call's PATH, so a folder is added to it from inside. */
const FIRST_ON_PATH = ["/bin/sh", "-c", 'PATH=$0:$PATH exec "$@"'];
const TELLING_FIELDS = ["command", "pattern", "query", "file_path", "path"];
const DETAIL_LENGTH = 2000;

export function cliVendor(cli: CliVendor): Vendor {
  const keys = createKeyRing();
  return {
    name: cli.name,
    streams: cli.streams,
    reads: cli.reads,

    async probe(context) {
      const program = findProgram(context, cli.programs);
      if (!program) return missing(cli, context);
      const [account, version] = await Promise.all([
        findAccount(cli, context),
        context.thorough ? askVersion(program, context.env) : undefined,
      ]);
      if ("status" in account) return { ...account, version };
      return { status: "ready", payer: account.payer, version, model: context.settings.model ?? account.model };
    },

    async run(request, context) {
      const program = findProgram(context, cli.programs);
      if (!program) return { failure: { kind: "rejected", message: missing(cli, context).problem } };
      const account = await findAccount(cli, context);
      if ("status" in account) return { failure: { kind: "auth", message: account.problem } };
      await using loan = account.login && (await lendLogin(account.login, context));
      const home = loan?.home ?? (await mkdtemp(join(context.scratch, `${cli.name}-`)));
      const { helper } = account;
      const lent = helper && (await keys.lend(helper, home, context.signal).catch(messageOf));
      if (typeof lent === "string") return { failure: { kind: "auth", message: lent } };
      await using key = lent;
      const { args, env, stdin, dialogue, hide, programs, transcript } = await cli.launch(
        { ...request, model: request.model ?? account.model },
        { ...context, account, home, keyFile: key?.path },
      );
      const start = (last: string[], io: Partial<ConfinedSpec> = {}): Promise<ConfinedResult> =>
        context.spawn(
          {
            argv: [...(programs ? [...FIRST_ON_PATH, programs] : []), ...program.argv, ...last],
            env: { ...Object.fromEntries(cli.variables.map((name) => [name, undefined])), ...account.env, ...env },
            keepBytes: MAX_REPLY_BYTES,
            ...io,
          },
          { read: [...program.read, ...(account.read ?? [])], write: [home], hosts: hostsOf(cli, account), hide },
        );
      const process = await start(args, {
        stdin: dialogue ?? stdin,
        onLine: (line, stream) => (stream === "stdout" ? transcript.add(line) : transcript.addNotice?.(line)),
        isDone: transcript.isComplete,
      });
      const result = await transcript.result(process, start);
      if (!("failure" in result)) return result;
      if (result.failure.kind === "auth" && helper) keys.forget(helper);
      if (result.failure.kind === "auth" && (await loan?.wasOvertaken())) {
        return { ...result, failure: { kind: "crash", message: "Another program refreshed its login meanwhile." } };
      }
      return result;
    },
  };
}

/** The part of a tool's input that says most to someone who follows the log. */
export function describeToolInput(input: unknown): string {
  const fields = new Map(Object.entries(input ?? {}));
  const detail = TELLING_FIELDS.map((name) => fields.get(name)).find((value) => typeof value === "string");
  return excerpt(detail ?? JSON.stringify(input ?? {}), DETAIL_LENGTH);
}

async function findAccount(cli: CliVendor, context: Surroundings): Promise<Account | Unready> {
  const accounts = await cli.accounts(context);
  return "status" in accounts ? accounts : chooseAccount(accounts, context.settings, cli);
}

function missing(cli: CliVendor, { settings }: Surroundings): Unready {
  const named = settings.argv?.[0];
  if (!named && cli.programs.length === 0) {
    const hint = `Set argv = ["/absolute/path/to/program", "…"] under [vendors.${settings.name}] in config.toml.`;
    return { status: "missing", problem: "It names no program.", hint };
  }
  if (!named) return { status: "missing", problem: `${cli.programs[0]} is not on the PATH.`, hint: cli.installHint };
  const hint = `Correct argv under [vendors.${settings.name}] in config.toml.`;
  return { status: "missing", problem: `${named} is not a program that can be run.`, hint };
}

/** Behind another server, only a login still needs the vendor's own hosts, for its refresh. */
function hostsOf(cli: CliVendor, { server, login, hosts = [] }: Account): string[] {
  return [...hosts, ...(server ? [hostAndPort(server)] : []), ...(!server || login ? cli.hosts : [])];
}

async function askVersion({ argv }: Program, env: Env): Promise<string | undefined> {
  const { stdout } = await runProcess({ argv: [...argv, "--version"], cwd: "/", env, timeoutMs: VERSION_TIMEOUT_MS });
  return /\d+\.\d[\w.-]*/.exec(stdout)?.[0];
}
