// "larch/internal": the helpers of the built-in plugins. It is not served to outside plugins, and promises nothing.
// Each folder lists its own in its internal.ts.

export * from "../agent/internal.ts";
export * from "../base/internal.ts";
export * from "../config/internal.ts";
export * from "../evidence/internal.ts";
export * from "../fleet/internal.ts";
export * from "../forge/internal.ts";
export * from "../git/internal.ts";
export * from "../ledger/internal.ts";
export * from "../memory/internal.ts";
export * from "../panel/internal.ts";
export * from "../plan/internal.ts";
export * from "../run/internal.ts";
export * from "../safety/internal.ts";
export * from "../sandbox/internal.ts";
export * from "../watch/internal.ts";
export * from "./trust.ts";
