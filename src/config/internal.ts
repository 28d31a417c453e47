export { parseToml } from "./file.ts";
export { pluginSettings } from "./plugin-settings.ts";
export type { Config } from "./schema.ts";
export type { VendorSettings } from "./sections/agents.ts";
export { Name } from "./values.ts";
