export * from "./prompt.ts";
export { findSecrets, MAX_REDACT_LENGTH, type PublicText, redact, redactionFailed } from "./redact.ts";
