import type { Toolchain } from "./project.ts";

export const go: Toolchain = {
  markers: ["go.mod"],
  inputs: ["go.sum", "go.work", "go.work.sum"],
  programs: ["go"],
  // `./...` stops at each other go.mod.
  standsAlone: () => true,

  async detect({ read, find }) {
    const manifest = await read("go.mod");
    // A module that only pins tools has no package, and `go vet` fails on that.
    if (/^tool\b/m.test(manifest) && find("**/*.go").length === 0) return undefined;
    return {
      setup: "go mod download",
      checks: [
        { command: "go vet ./...", cost: "types" },
        { command: "go test ./...", cost: "test" },
      ],
      builds: [],
      name: /^module\s+"?([^\s"]+)/m.exec(manifest)?.[1],
      needs: [...manifest.matchAll(/^(?:require)?[ \t]+"?([^\s"]+)"?[ \t]+v\d/gm)].map(([, name = ""]) => name),
      manifest,
    };
  },
};
