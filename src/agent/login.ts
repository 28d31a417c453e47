import { realpath, writeFile } from "node:fs/promises";
import * as v from "valibot";
import { writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/parse.ts";
import { readKeychain, writeKeychain } from "./keychain.ts";

export const Login = v.object({
  /** The JSON file in which the user's own program keeps it. */
  file: v.string(),
  /** The item of the macOS keychain that holds the same JSON, in place of the file. */
  keychain: v.optional(v.object({ service: v.string(), account: v.string() })),
  /** The top-level fields that a call may see. Without it, all. */
  shown: v.optional(v.array(v.string())),
  /** Dotted paths of the values that a refresh replaces. Nothing else ever gets back from a call. */
  tokens: v.array(v.string()),
  /** The dotted path of its end: milliseconds since 1970, or a JSON Web Token. */
  expiry: v.string(),
});
export type Login = v.InferOutput<typeof Login>;

export const LoginContent = v.record(v.string(), v.unknown());
export type LoginContent = v.InferOutput<typeof LoginContent>;
export type Tokens = Record<string, string | number>;

const Token = v.union([v.pipe(v.string(), v.regex(/^[!-~]{1,16384}$/)), v.pipe(v.number(), v.finite())]);
const Claims = v.object({ exp: v.number() });

/** Undefined where the user is logged out. Throws where the keychain does not answer. */
export async function readLogin({ file, keychain }: Login): Promise<LoginContent | undefined> {
  const inFile = (): Promise<string> =>
    Bun.file(file)
      .text()
      .catch(() => "");
  return parseJson(LoginContent, (await (keychain ? readKeychain(keychain) : inFile())) ?? "");
}

export async function writeLogin({ file, keychain }: Login, content: LoginContent): Promise<void> {
  if (keychain) return writeKeychain(keychain, JSON.stringify(content));
  const text = JSON.stringify(content, null, 2);
  const path = await realpath(file);
  // A file that is mounted into a container cannot be replaced.
  await writeAtomically(path, text).catch(() => writeFile(path, text));
}

export function loginTokens(login: Login, content: LoginContent | undefined): Tokens {
  const entries = login.tokens.map((path) => [path, valueAt(content, path)]);
  return Object.fromEntries(entries.filter(([, value]) => v.is(Token, value)));
}

export function withTokens(content: LoginContent, tokens: Tokens): LoginContent {
  const copy = structuredClone(content);
  for (const [path, value] of Object.entries(tokens)) {
    const dot = path.lastIndexOf(".");
    Object.assign((dot < 0 ? copy : valueAt(copy, path.slice(0, dot))) ?? {}, { [path.slice(dot + 1)]: value });
  }
  return copy;
}

/** In milliseconds since 1970; Infinity where it is not known. */
export function expiryOf(login: Login, content: LoginContent | undefined): number {
  const value = valueAt(content, login.expiry);
  if (typeof value === "number") return value;
  const claims = parseJson(Claims, Buffer.from(String(value).split(".")[1] ?? "", "base64url").toString());
  return claims ? claims.exp * 1000 : Number.POSITIVE_INFINITY;
}

function valueAt(content: unknown, path: string): unknown {
  return path.split(".").reduce((at, key) => (v.is(LoginContent, at) ? at[key] : undefined), content);
}
