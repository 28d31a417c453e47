export { publishable } from "./rules/publishable.ts";
export { createQuoteFinder } from "./rules/quotes.ts";
export * from "./rules/states.ts";
export { isAtLeast, pointsFor } from "./rules/tally.ts";
export * from "./rules/types.ts";
export { chooseReviewers, fewestReviewers } from "./seats/specialists.ts";
