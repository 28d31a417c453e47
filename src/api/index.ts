export type { Gate } from "../outcome/gate.ts";
export type * from "./call.ts";
export type * from "./change.ts";
export type * from "./checks.ts";
export type * from "./run.ts";
export type * from "./shadowed.ts";
export type * from "./skills.ts";
export type * from "./tree.ts";
