import * as v from "valibot";
import { parseJson } from "../base/parse.ts";
import { type Commands, type Project, Table } from "./project.ts";

const Package = v.object({
  packageManager: v.fallback(v.string(), ""),
  scripts: v.fallback(v.record(v.string(), v.string()), {}),
  dependencies: Table,
  devDependencies: Table,
  workspaces: v.optional(v.unknown()),
});

const LOCKFILES = [
  ["bun.lock", "bun"],
  ["bun.lockb", "bun"],
  ["pnpm-lock.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["package-lock.json", "npm"],
  ["npm-shrinkwrap.json", "npm"],
] as const;

export async function node({ has, read }: Project): Promise<Commands[]> {
  const manifest = parseJson(Package, await read("package.json"));
  if (!manifest) return [];
  const { packageManager, scripts, dependencies, devDependencies, workspaces } = manifest;
  const locked = LOCKFILES.filter(([file]) => has(file)).map(([, manager]): string => manager);
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ?? locked[0] ?? "npm";
  const isNewYarn = manager === "yarn" && (has(".yarnrc.yml") || /^yarn@(?!1\.)/.test(packageManager));
  const frozen = manager === "npm" ? "ci" : `install ${isNewYarn ? "--immutable" : "--frozen-lockfile"}`;
  const needsInstall = workspaces !== undefined || Object.keys({ ...dependencies, ...devDependencies }).length > 0;
  const named = ["typecheck", "lint", "test"].filter(
    (name) => scripts[name] && !scripts[name].includes("no test specified"),
  );
  return [
    {
      setup: locked.includes(manager) ? `${manager} ${frozen}` : needsInstall ? `${manager} install` : undefined,
      // `bun test` is Bun's own runner, not the script.
      checks: named.map((name) =>
        name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`,
      ),
    },
  ];
}
