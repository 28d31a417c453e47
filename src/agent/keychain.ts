// The macOS keychain, through Apple's `security`. Its stderr can repeat a secret, so it is never quoted.
import { type ProcessResult, runProcess } from "../sandbox/process.ts";

export interface KeychainItem {
  service: string;
  account: string;
}

export const SECURITY = "/usr/bin/security";
export const ITEM_NOT_FOUND = 44;
/** `security -i` cuts a line at 4,096 bytes, and runs what is left of it. */
const MAX_LINE_BYTES = 4000;
/** The keychain may ask the user first. */
const TIMEOUT_MS = 60_000;

/** Undefined where there is no such item. A keychain that is locked or silent is an error, not a logout. */
export async function readKeychain({ service, account }: KeychainItem): Promise<string | undefined> {
  const result = await security(["find-generic-password", "-s", service, "-a", account, "-w"]);
  if (result.status === ITEM_NOT_FOUND) return undefined;
  if (result.status !== 0) throw refused("read", service, result);
  const text = result.stdout.replace(/\n$/, "");
  // JSON with a character beyond ASCII is printed in hexadecimal.
  return /^7b(?:[\da-f]{2})+$/i.test(text) ? Buffer.from(text, "hex").toString() : text;
}

export async function writeKeychain(item: KeychainItem, text: string): Promise<void> {
  const { service, account } = item;
  const hex = Buffer.from(text).toString("hex");
  const line = `add-generic-password -U -s ${JSON.stringify(service)} -a ${JSON.stringify(account)} -X ${hex}\n`;
  // Other processes can see an argument, so that way is only for what does not fit a line. Claude Code does the same.
  const result =
    Buffer.byteLength(line) <= MAX_LINE_BYTES
      ? await security(["-i"], line)
      : await security(["add-generic-password", "-U", "-s", service, "-a", account, "-X", hex]);
  if (result.status !== 0) throw refused("written", service, result);
  if ((await readKeychain(item)) !== text)
    throw new Error(`The keychain item "${service}" does not hold what was written.`);
}

function security(args: string[], stdin?: string): Promise<ProcessResult> {
  return runProcess({ argv: [SECURITY, ...args], cwd: "/", env: process.env, stdin, timeoutMs: TIMEOUT_MS });
}

function refused(what: string, service: string, { status }: ProcessResult): Error {
  const why = status === null ? "did not end" : `ended with status ${status}`;
  return new Error(`The keychain item "${service}" cannot be ${what}: security ${why}.`);
}
