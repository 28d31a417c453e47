export * from "./path-policy/internal.ts";
export { realPath } from "./paths.ts";
export { type ProcessResult, type ProcessSpec, runOnTerminal, runProcess } from "./process.ts";
export type * from "./types.ts";
