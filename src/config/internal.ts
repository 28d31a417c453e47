export { parseToml } from "./file.ts";
export { pluginSettings } from "./plugin-settings.ts";
export type { Config } from "./schema.ts";
export type { VendorSettings } from "./sections/agents.ts";
export { branchName } from "./sections/commit.ts";
export type { ForgeEntry } from "./sections/forges.ts";
export { Name } from "./values.ts";
