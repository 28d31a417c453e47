// "larch/plugin". What is exported here is promised for good, and docs/plugins.md names each value.
// A helper that only built-ins need goes in its folder's internal.ts.

export { classifyFailure, cliVendor, failureOfProcess, findProgram, gained, resultOfText } from "../agent/internal.ts";
export {
  excerpt,
  hasCode,
  LarchError,
  messageOf,
  parseJson,
  plural,
  readUserFile,
  refusal,
  renderTable,
  stalled,
  usageError,
} from "../base/internal.ts";
export { pluginSettings } from "../config/internal.ts";
export { hasPassedCi, ifOffered, isForgeFault, parseIssueReference, unlessStatus } from "../forge/internal.ts";
export { isAtLeast, publishable, SEVERITIES } from "../panel/internal.ts";
export { WriterReply } from "../run/internal.ts";
export { redact, renderPrompt, untrusted } from "../safety/internal.ts";
export { runProcess } from "../sandbox/internal.ts";
export { defineCommand, defineForge, defineSkill, defineVendor } from "./define.ts";
export * from "./deprecated.ts";
export type * from "./types.ts";
