import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { packPluginTypes } from "./plugin-types.ts";

export const root = join(import.meta.dir, "..");
export const MAIN = join(root, "src", "main.ts");

/** As in tsconfig.json, which Bun does not read where larch is a package in node_modules. */
const JSX = { runtime: "automatic", importSource: "preact", development: false } as const;

export interface BuildOptions {
  /** Another platform, and the Bun program for it. */
  platform?: { target: Bun.Build.CompileTarget; executablePath: string };
  /** Where `larch upgrade` looks by default. */
  releaseUrl?: string;
  /** In an npm package: the script that starts this binary, and builds it again after an update. */
  launcher?: string;
}

export async function compile(entry: string, outfile: string, options: BuildOptions = {}): Promise<void> {
  await Bun.build({
    entrypoints: [entry],
    format: "esm",
    splitting: true,
    bytecode: true,
    minify: true,
    jsx: JSX,
    define: {
      "process.env.LARCH_BUILD_DASHBOARD": JSON.stringify(entry === MAIN ? await bundleDashboard() : ""),
      "process.env.LARCH_BUILD_PLUGIN_TYPES": JSON.stringify(entry === MAIN ? packPluginTypes() : ""),
      "process.env.LARCH_BUILD_RELEASE_URL": JSON.stringify(options.releaseUrl ?? ""),
      "process.env.LARCH_BUILD_LAUNCHER": JSON.stringify(options.launcher ?? ""),
    },
    // With these on, the binary would run code and take variables from whichever repository it is started in.
    // Without package.json files, a plugin could not import a package from its own node_modules.
    compile: { outfile, ...options.platform, autoloadDotenv: false, autoloadBunfig: false, autoloadPackageJson: true },
  });
}

async function bundleDashboard(): Promise<string> {
  const entrypoints = [join(root, "plugins", "skills", "dashboard", "views", "app.tsx")];
  const { outputs } = await Bun.build({ entrypoints, target: "browser", minify: true, jsx: JSX });
  return (await outputs[0]?.text()) ?? "";
}

function isStale(binary: string): boolean {
  const builtAt = statSync(binary, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const sources = [...new Bun.Glob("{src,plugins}/**").scanSync({ cwd: root, onlyFiles: false, dot: true })];
  return [...sources, "src", "plugins", "package.json", "package-lock.json", "scripts/build.ts"].some(
    (source) => statSync(join(root, source)).mtimeMs > builtAt,
  );
}

if (import.meta.main) {
  const { values } = parseArgs({ options: { "if-stale": { type: "boolean" }, "for-launcher": { type: "string" } } });
  const binary = resolve(values["for-launcher"] ?? join(root, "dist", "larch"));
  if (values["for-launcher"]) {
    // Bun writes a temporary file to the working directory, and the package's folder may be read-only.
    process.chdir(dirname(binary));
    await compile(MAIN, binary, { launcher: join(root, "scripts", "launcher.sh") });
  } else if (!values["if-stale"] || isStale(binary)) await compile(MAIN, binary);
}
