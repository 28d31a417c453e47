import { join } from "node:path";
import type { Toolchain } from "./project.ts";

const INSTALL = "mix local.hex --force --if-missing && mix local.rebar --force --if-missing && mix deps.get";

export const mix: Toolchain = {
  markers: ["mix.exs"],
  inputs: ["mix.lock"],
  programs: ["mix", "erl"],
  standsAlone: ({ has }) => has("mix.lock"),
  hosts: ["builds.hex.pm"],
  env: ({ cache }) => ({ MIX_HOME: join(cache, "mix"), HEX_HOME: join(cache, "hex") }),

  async detect({ has, read }) {
    const manifest = await read("mix.exs");
    const hasDependencies = has("mix.lock") || /^[^#\n]*\{\s*:\w+,\s*(?:"[~>=\d]|git)/m.test(manifest);
    return {
      setup: hasDependencies ? INSTALL : undefined,
      checks: [{ command: "mix test", cost: "build" }],
      builds: ["_build"],
      manifest,
    };
  },
};
