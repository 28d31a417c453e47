export * from "./path-policy/internal.ts";
export { realPath } from "./paths.ts";
export { type ProcessResult, type ProcessSpec, runOnTerminal, runProcess, startDetached } from "./process.ts";
export type * from "./types.ts";
