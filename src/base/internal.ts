export { type Dirs, type Env, runDir } from "./dirs.ts";
export {
  configError,
  type ErrorOptions,
  hasCode,
  LarchError,
  messageOf,
  NEEDS_PERSON,
  refusal,
  type Stall,
  type StallClass,
  stalled,
  stalledBy,
  usageError,
} from "./errors.ts";
export * from "./files.ts";
export * from "./folders.ts";
export { isLoopback } from "./hosts.ts";
export { lazy } from "./lazy.ts";
export { lock, tryLock } from "./lock.ts";
export { readMarkdown, splitAtFences } from "./markdown.ts";
export * from "./parse.ts";
export * from "./text.ts";
