export { pastCommits, renderPastCommit, unmergedDecisions } from "./beyond.ts";
export { describeStored, hasScribe } from "./capture.ts";
export { MAX_TOKENS, presentChain, renderDecision, stillBinds, TOKENS_FLAG } from "./chain.ts";
export { checkDecisionText, createDecision, DECISION_LIMITS, parseRejected, rejectedInPlan } from "./decision.ts";
export { dismissalOf } from "./dismissal.ts";
export { CLAUDE_WRITE_TOOLS, findGitHooks } from "./hooks.ts";
export { pathInRepository } from "./paths.ts";
export * from "./types.ts";
