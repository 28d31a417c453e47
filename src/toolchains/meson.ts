import { cmake } from "./cmake.ts";
import type { Toolchain } from "./project.ts";

const BUILD = "meson-build";

export const meson: Toolchain = {
  markers: ["meson.build"],
  inputs: ["*.wrap"],
  programs: ["meson", "cc", "c++"],
  yieldsTo: [cmake],

  async detect({ has, read, find }) {
    // meson-python builds it, and the tests are Python's.
    if (has("pyproject.toml") && (await read("pyproject.toml")).includes("mesonpy")) return undefined;
    if (!/^[ \t]*project\s*\(/m.test(await read("meson.build"))) return undefined;
    for (const file of find("**/meson.build")) {
      if (!/^[ \t]*test\s*\(/m.test(await read(file))) continue;
      const command = `meson setup ${BUILD} && meson test -C ${BUILD} --print-errorlogs`;
      return { checks: [{ command, cost: "build" }], builds: [BUILD] };
    }
    return undefined;
  },
};
