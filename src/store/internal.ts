export { freeBytes } from "../base/disk.ts";
export { unwritable } from "./faults.ts";
export { examineStore, repairStore } from "./repair.ts";
