export { type Account, type Accounts, accountInEnv, findLogin } from "./account.ts";
export * from "./cli-vendor.ts";
export { classifyFailure, failureOfProcess, resultOfText } from "./failure.ts";
export { gained } from "./gained.ts";
export type { Login } from "./login.ts";
export * from "./program.ts";
export * from "./usage.ts";
export type * from "./vendor.ts";
