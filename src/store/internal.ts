export { freeBytes } from "../base/disk.ts";
export { describeCall, describeStep } from "./describe-call.ts";
export { createDescriber } from "./describe-event.ts";
export { unwritable } from "./faults.ts";
export { examineStore, repairStore } from "./repair.ts";
