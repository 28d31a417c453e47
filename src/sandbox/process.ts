import { resolve } from "node:path";
import type { Env } from "../base/dirs.ts";
import { LarchError, messageOf } from "../base/errors.ts";
import { chunksOf, collect } from "./output.ts";
import type { ProcessResult, ProcessSpec } from "./process-types.ts";

export type { ProcessResult, ProcessSpec };

const DONE_POLL_MS = 1000;
/** Only larch holds the other end of descriptor 3, so the read returns when it is gone. `$$` leads the new group. */
const WATCHDOG = '( (read -r _ <&3; kill -s KILL -- "-$$") >/dev/null 2>&1 & ); exec "$@" 3<&-';
const GENTLE_WATCHDOG = WATCHDOG.replace("; kill", () => '; trap "" TERM; kill -s TERM -- "-$$"; sleep 1; kill');

/** The one way to start a program. It does not confine: what an agent wrote goes through `Sandbox.spawn`. */
export async function runProcess(spec: ProcessSpec): Promise<ProcessResult> {
  const child = start(spec);
  let ended: ProcessResult["ended"] = "exited";
  const end = (reason: ProcessResult["ended"]): void => {
    // Once the child is gone, its number may be another's.
    if (child.exitCode !== null || child.signalCode !== null) return;
    ended = reason;
    killGroup(child.pid);
  };
  const abort = (): void => end("aborted");
  const timer = spec.timeoutMs === undefined ? undefined : setTimeout(end, spec.timeoutMs, "timeout");
  spec.signal?.addEventListener("abort", abort);
  if (spec.signal?.aborted) abort();
  const kept: Uint8Array[] = [];
  let done = false;
  const checkDone = (): void => {
    if (done) end("done");
    else done = spec.isDone?.(() => Buffer.concat(kept).toString()) ?? false;
  };
  const poll = spec.isDone && setInterval(checkDone, DONE_POLL_MS);
  // A child left in the background would hold the pipes open.
  const gone = child.exited.then(() => killGroup(child.pid));
  try {
    const [stdout, stderr] = await Promise.all([
      collect(chunksOf(child.stdout, gone), "stdout", spec, kept),
      collect(chunksOf(child.stderr, gone), "stderr", spec),
      gone,
    ]);
    const text = { stdout: stdout.bytes.toString(), stderr: stderr.bytes.toString() };
    return { status: child.exitCode, ended, ...text, ...stdout };
  } catch (error) {
    end("aborted");
    throw error;
  } finally {
    clearTimeout(timer);
    clearInterval(poll);
    spec.signal?.removeEventListener("abort", abort);
  }
}

/** For a program that talks to the user, such as their editor. Gives its exit status. */
export function runOnTerminal({ argv, cwd, env }: Pick<ProcessSpec, "argv" | "cwd" | "env">): Promise<number> {
  return Bun.spawn(argv, { cwd, env, stdio: ["inherit", 2, "inherit"] }).exited;
}

/** For a program that is to outlive larch. What it prints goes to the file `stdout`, if one is named. */
export function startDetached(
  { argv, cwd, env }: Pick<ProcessSpec, "argv" | "cwd" | "env">,
  stdout?: string,
): { exited: Promise<number> } {
  try {
    const child = Bun.spawn(argv, {
      cwd,
      env,
      detached: true,
      stdio: ["ignore", stdout ? Bun.file(stdout) : "ignore", "ignore"],
    });
    child.unref();
    return child;
  } catch (error) {
    throw cannotStart(argv[0], messageOf(error));
  }
}

/** Behind a shell, a missing program would show only as status 127. */
export function requireProgram([program = ""]: string[], cwd: string, env: Env): void {
  const found = Bun.which(program.includes("/") ? resolve(cwd, program) : program, { PATH: env.PATH, cwd });
  if (!found) throw cannotStart(program, "no such program");
}

function start(spec: ProcessSpec): Bun.Subprocess<Bun.Spawn.Writable, "pipe", "pipe"> {
  const { argv, cwd, env, stdin, tethered, lifeline } = spec;
  if (tethered) requireProgram(argv, cwd, env);
  try {
    const input = (typeof stdin === "string" ? Buffer.from(stdin) : stdin) ?? (lifeline ? "pipe" : "ignore");
    // Detached, the child leads a process group of its own, which can be ended as a whole.
    const options = { cwd, env, detached: true };
    if (!tethered) return Bun.spawn(argv, { ...options, stdio: [input, "pipe", "pipe"] });
    return Bun.spawn(["/bin/sh", "-c", spec.gently ? GENTLE_WATCHDOG : WATCHDOG, "larch", ...argv], {
      ...options,
      stdio: [input, "pipe", "pipe", "pipe"],
    });
  } catch (error) {
    throw cannotStart(argv[0], messageOf(error));
  }
}

function cannotStart(program: string | undefined, cause: string): LarchError {
  return new LarchError("CANNOT_START", `Cannot start ${program}: ${cause}.`, "Check that it is installed.");
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch {
    // The group is gone already.
  }
}
