export * from "./calibration.ts";
export * from "./from-run.ts";
export * from "./ledger.ts";
export * from "./page.ts";
export { listRunLogs, RUN_LOGS, type RunLog } from "./run-logs.ts";
export * from "./spending.ts";
export type * from "./types.ts";
