import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { lock } from "larch/internal";
import { excerpt, type Host, LarchError, type ProcessResult, type Result, runProcess } from "larch/plugin";

export type Schedule = keyof typeof TIMES | "off";

/** At midday: cron does not make up for a time at which a laptop was asleep. */
const TIMES = { daily: "30 12 * * *", weekly: "30 12 * * 1" };
const MARK = "# larch-cleanup";
/** Vixie cron's MAX_COMMAND, less its terminator. */
const MAX_COMMAND_BYTES = 999;
/** One character a byte, so that the other lines come back as they were in any encoding. */
const BYTES = "latin1";

export async function schedule(host: Host, when: Schedule, days: number, dryRun: boolean): Promise<Result> {
  const log = join(host.dirs.state, "cleanup.log");
  const line = when === "off" ? null : `${TIMES[when]} ${renderCommand(host, days, log)}`;
  if (!dryRun) {
    mkdirSync(host.dirs.state, { recursive: true, mode: 0o700 });
    using _ = await lock([join(host.dirs.state, "locks", "crontab")], host.signal);
    const before = await readCrontab(host);
    const after = withLine(before, line && Buffer.from(line).toString(BYTES));
    if (after !== before) requireSuccess(await crontab(host, "-", Buffer.from(after, BYTES)));
  }
  const will = dryRun ? "would" : "will";
  const message = line
    ? `cron ${will} clean up ${when}, and write what it did to ${log}.`
    : `cron ${will} not clean up.`;
  const display = line ? `${line}\n${message}` : message;
  return { outcome: line ? "scheduled" : "unscheduled", message, display, schedule: when, line, dry_run: dryRun };
}

/** The crontab with larch's line in the place of its old one, or at the end, or with none. */
export function withLine(crontab: string, line: string | null): string {
  const lines: string[] = crontab.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const isOurs = (text: string): boolean => text.trimEnd().endsWith(` ${MARK}`) && !text.trimStart().startsWith("#");
  const others = lines.filter((text) => !isOurs(text));
  if (line === null) return others.join("");
  const at = lines.findIndex(isOurs);
  const all = others.toSpliced(at === -1 ? others.length : at, 0, line);
  return all.map((text) => (text.endsWith("\n") ? text : `${text}\n`)).join("");
}

/** cron gives a job almost no environment, so the line carries all that it needs. */
function renderCommand({ env, dirs }: Host, days: number, log: string): string {
  // An npm update deletes the compiled binary; its launcher builds it again, with Node.
  const launcher = process.env.LARCH_BUILD_LAUNCHER;
  const programs = ["git", ...(launcher ? ["node"] : [])].flatMap((name) => Bun.which(name, { PATH: env.PATH }) ?? []);
  const variables = {
    HOME: dirs.home,
    PATH: [...new Set([...programs.map(dirname), "/usr/bin", "/bin"])].join(":"),
    ...(env.LARCH_HOME
      ? { LARCH_HOME: dirs.state }
      : { XDG_STATE_HOME: dirname(dirs.state), XDG_CONFIG_HOME: dirname(dirs.config) }),
    LARCH_CLEANUP_RETENTION_DAYS: days.toLocaleString("en-US", { useGrouping: false, maximumFractionDigits: 9 }),
  };
  const settings = Object.entries(variables).map(([name, value]) => `${name}=${quote(value)}`);
  const command = `${settings.join(" ")} ${quote(launcher || process.execPath)} cleanup >${quote(log)} 2>&1 ${MARK}`;
  if (Buffer.byteLength(command) <= MAX_COMMAND_BYTES) return command;
  throw unschedulable(`The command is longer than cron's limit of ${MAX_COMMAND_BYTES} bytes.`);
}

/** cron ends the command at a bare %, even within quotes, and its versions disagree about other backslashes. */
export function quote(text: string): string {
  if (/[\\\p{Cc}]/u.test(text))
    throw unschedulable(`${JSON.stringify(text)} holds a backslash or a control character.`);
  if (/^[\w./:-]+$/.test(text)) return text;
  return `'${text.replaceAll("'", `'"'"'`).replaceAll("%", "'\\%'")}'`;
}

async function readCrontab(host: Host): Promise<string> {
  if (!Bun.which("crontab", { PATH: host.env.PATH })) {
    const hint = "Install cron, or give your own scheduler the line that --dry-run prints.";
    throw new LarchError("NO_CRONTAB", "crontab is not on the PATH.", hint);
  }
  const result = await crontab(host, "-l");
  // The second is BusyBox's. To take any other failure for an empty crontab would wipe the user's lines.
  if (result.status !== 0 && /no crontab for|can't open '[^']*': No such file/i.test(result.stderr)) return "";
  return requireSuccess(result).bytes.toString(BYTES);
}

function crontab({ cwd, env, signal }: Host, operand: string, stdin?: Buffer): Promise<ProcessResult> {
  return runProcess({
    argv: ["crontab", operand],
    cwd,
    env: { ...env, LC_ALL: "C" },
    stdin,
    signal,
    timeoutMs: 60_000,
  });
}

function requireSuccess(result: ProcessResult): ProcessResult {
  if (result.status === 0 && !result.truncated) return result;
  const cause = result.truncated ? "its output is over 1 MiB" : excerpt(result.stderr, 300) || result.ended;
  throw new LarchError("CRONTAB_FAILED", `crontab failed: ${cause}`, "Nothing was changed. Check `crontab -l`.");
}

function unschedulable(cause: string): LarchError {
  return new LarchError("CANNOT_SCHEDULE", cause, "Move larch, or LARCH_HOME, to a plainer path.");
}
