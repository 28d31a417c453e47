import seccompArm64 from "@anthropic-ai/sandbox-runtime/vendor/seccomp/arm64/apply-seccomp" with { type: "file" };
import seccompX64 from "@anthropic-ai/sandbox-runtime/vendor/seccomp/x64/apply-seccomp" with { type: "file" };
import { unavailable } from "./backend.ts";

/** The program that reports attempted writes and filters system calls, in its two forms. */
export interface Helpers {
  withoutSockets: Uint8Array;
  withSockets: Uint8Array;
}

const EMBEDDED: Record<string, string> = { x64: seccompX64, arm64: seccompArm64 };
/** Two instructions of its filter: load the first argument of `socket`, and refuse if that is AF_UNIX. */
const REFUSES_UNIX = Buffer.from("20000000100000001500010001000000", "hex");
const FAMILY_OFFSET = 12;
const AF_VSOCK = 40;

export async function readHelpers(arch: string = process.arch): Promise<Helpers> {
  const embedded = EMBEDDED[arch];
  if (!embedded) throw unavailable(`it has no system call filter for ${arch}`, "Use an x64 or arm64 machine.");
  const withoutSockets = await Bun.file(embedded).bytes();
  return { withoutSockets, withSockets: allowUnixSockets(withoutSockets) };
}

/**
 * The helper has no switch for the family that it refuses, so that one number is changed. It then refuses the sockets
 * that lead to a virtual machine's host, which no network namespace holds back.
 */
function allowUnixSockets(helper: Uint8Array): Uint8Array {
  const copy = Buffer.from(helper);
  const at = copy.indexOf(REFUSES_UNIX);
  if (at === -1 || at !== copy.lastIndexOf(REFUSES_UNIX)) throw new Error("The sandbox library's filter has changed.");
  copy.writeUInt32LE(AF_VSOCK, at + FAMILY_OFFSET);
  return copy;
}
