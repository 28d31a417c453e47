import * as v from "valibot";
import { node } from "./node.ts";
import { type Check, readManifest, Table, type Toolchain } from "./project.ts";

const CONFIGS = ["deno.json", "deno.jsonc"];
const Config = v.object({ tasks: Table });

export const deno: Toolchain = {
  markers: CONFIGS,
  inputs: ["deno.lock", "import_map.json"],
  programs: ["deno"],
  // Many a Node package has a deno.json only to publish on JSR.
  yieldsTo: [node],
  standsAlone: ({ has }) => has("deno.lock"),
  hosts: ["deno.land"],
  env: () => ({ DENO_NO_UPDATE_CHECK: "1" }),

  async detect({ has, read, find }) {
    const manifest = await read(CONFIGS.find(has) ?? "");
    const tasks = readManifest(Config, Bun.JSONC.parse, manifest)?.tasks ?? {};
    const checks: Check[] = "lint" in tasks ? [{ command: "deno task lint", cost: "lint" }] : [];
    if ("test" in tasks) checks.push({ command: "deno task test", cost: "test" });
    // Deno's own permissions add nothing inside the sandbox.
    else if (find("**/{*[._],}test.{ts,tsx,mts,js,jsx,mjs}").length > 0)
      checks.push({ command: "deno test -A", cost: "test" });
    return checks.length > 0 ? { setup: "deno install", checks, builds: [], manifest } : undefined;
  },
};
