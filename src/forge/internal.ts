export type * from "./adapter.ts";
export type * from "./adapter-parts.ts";
export { objectionTo, openBlockersOf, whyNotOpen } from "./admission.ts";
export { type Block, readBlock, writeBlock } from "./blocks.ts";
export { hasPassedCi, isRequired, missingRequired } from "./checks.ts";
export { cycleThrough } from "./cycles.ts";
export { publishDiagram } from "./diagrams.ts";
export { readDiscussion } from "./discussion.ts";
export {
  type ForgeFault,
  faultOfStatus,
  ifOffered,
  isForgeFault,
  keepResumable,
  LACKING,
  statusOf,
  unlessStatus,
} from "./faults.ts";
export { outputOf } from "./location.ts";
export { scanLines } from "./markdown.ts";
export { CLARIFY_LABEL, type Clarification, clarification, clarifyMarker, withoutMarkers } from "./markers.ts";
export { checkMermaid } from "./mermaid.ts";
export { findOpenIssue, resolveIssueNumber } from "./named-issue.ts";
export { codeBlock, defuse, MAX_BODY, revive } from "./outgoing.ts";
export { CLOSING_LINE, closedIssue } from "./pulls.ts";
export {
  type IssueReference,
  parseIssueReference,
  parseRemoteUrl,
  proseBlockers,
  renderIssueReference,
  sameSlug,
} from "./references.ts";
export type { ListOptions, Rest, RestOptions } from "./rest.ts";
export {
  AWAITS_REVIEW,
  CHANGE_REQUEST,
  checkShipFlags,
  fetchBase,
  findRoute,
  type Route,
  SHIP_FLAGS,
  type ShipFlags,
} from "./route.ts";
export { splitTitle } from "./titles.ts";
export type * from "./types.ts";
