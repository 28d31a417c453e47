import { availableParallelism } from "node:os";
import type { Toolchain } from "./project.ts";

/** Not `build`, in which many a project keeps sources. */
const BUILD = "cmake-build";
const TEST_OPTION =
  /^[ \t]*option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING)?)\s+"[^"]*"\s*(?:OFF\s*)?\)/gim;

export const cmake: Toolchain = {
  markers: ["CMakeLists.txt"],
  programs: ["cmake", "cc", "c++"],
  env: () => ({ CMAKE_BUILD_PARALLEL_LEVEL: String(availableParallelism()) }),

  async detect({ read }) {
    const manifest = await read("CMakeLists.txt");
    // ctest finds tests only where the top folder turns them on.
    const hasTests = /^[ \t]*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)/im.test(manifest);
    if (!hasTests || !/^[ \t]*project\s*\(/im.test(manifest)) return undefined;
    const options = [...manifest.matchAll(TEST_OPTION)].map(([, name]) => ` -D${name}=ON`).join("");
    // Configuring is part of the check, so that a glob finds a change's new files.
    const steps = [
      `cmake -S . -B ${BUILD}${options}`,
      `cmake --build ${BUILD}`,
      `ctest --test-dir ${BUILD} --output-on-failure --no-tests=error`,
    ];
    return { checks: [{ command: steps.join(" && "), cost: "build" }], builds: [BUILD], manifest };
  },
};
