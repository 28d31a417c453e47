export { FileFacts, FileSighting } from "./facts.ts";
export { listIgnored } from "./ignored.ts";
export { type AllowedPath, listAllowed, locateFile, locateTarget } from "./locate.ts";
export { decodeText, readAllowed, readAllowedText, writeAllowed } from "./open.ts";
export type { PathPolicy } from "./policy.ts";
export { resolveAskPolicy, workspacePolicy } from "./roots.ts";
