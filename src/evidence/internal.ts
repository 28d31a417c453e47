export { confirm, type FixAttempt, filesOf, settle } from "./fixes.ts";
export { tryTests } from "./new-tests.ts";
export { hasCiPassed, type MergeRules, stoppers, weigh } from "./policy.ts";
export * from "./record.ts";
export * from "./reviews.ts";
export { takeStock } from "./stock.ts";
export * from "./table.ts";
export * from "./types.ts";
export { voteOnWeakenings } from "./weakening-vote.ts";
