import { existsSync, realpathSync } from "node:fs";
import { createRoster } from "../agent/roster.ts";
import { resolveDirs } from "../base/dirs.ts";
import { LarchError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { joinStores } from "../fleet/joined-store.ts";
import type { Forge } from "../forge/types.ts";
import { findRepository } from "../git/repository.ts";
import type { Repository } from "../git/types.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { HostOptions, InnerHost, Shared } from "../session/inner-host.ts";
import type { RunStore } from "../store/types.ts";
import { findRun } from "./find-run.ts";
import { invoke } from "./invoke.ts";

export function createShared(): Shared & AsyncDisposable {
  const opened: Promise<Sandbox>[] = [];
  const close = async (): Promise<void> =>
    void (await Promise.allSettled(opened.map(async (one) => (await one).close())));
  return { stores: new Map(), sandboxes: new Map(), opened, [Symbol.asyncDispose]: close };
}

/** Whatever is heavy is loaded at its first use, so that a small command starts fast. */
export function createHost(options: HostOptions, known?: () => Promise<Repository | undefined>): InnerHost {
  const { version, cwd, env, json, interactive, signal, screen, shared, confined = true } = options;
  const dirs = resolveDirs(env);
  const warn = (text: string): void => screen.show({ type: "notice", level: "warn", text });
  const foundRepository = known ?? lazy(() => findRepository(cwd, env));
  const forges = new Map<string | undefined, () => Promise<Forge>>();

  const repository = async (): Promise<Repository> => {
    const found = await foundRepository();
    if (found) return found;
    throw new LarchError("NOT_A_REPOSITORY", `${cwd} is not in a git repository.`, "Go to one, or run `git init`.");
  };
  const config = lazy(async () => {
    const [found, { loadConfig }] = await Promise.all([foundRepository(), import("../config/load.ts")]);
    const folder = found?.root ?? (existsSync(cwd) ? realpathSync(cwd) : cwd);
    return loadConfig({ dirs, folder, commonDir: found?.commonDir, frozen: options.frozen });
  });
  const roster = lazy(async () => createRoster(await config(), host.registry, env, dirs));
  const openStore = async () => (await import("../store/sqlite.ts")).openSqliteStore(dirs.state);
  const store = lazy(
    async (): Promise<RunStore> =>
      options.store ?? joinStores(host, await shared.stores.getOrInsert(dirs.state, lazy(openStore))()),
  );
  const openSandbox = (): Promise<Sandbox> => {
    const opening = import("../sandbox/sandbox.ts").then((module) =>
      module.openSandbox({ enabled: confined, dirs, env }),
    );
    shared.opened.push(opening);
    return opening;
  };
  const openForge = async (slug?: string): Promise<Forge> => {
    const settings = { repository: await foundRepository(), env, config: await config(), signal, slug, warn };
    return (await import("../forge/forge.ts")).openForge({
      ...settings,
      registry: host.registry,
      beforeWrite: options.store?.confirmClaim,
    });
  };
  const derive = (changes: Partial<HostOptions>): InnerHost => {
    const moved = (changes.cwd ?? cwd) !== cwd || (changes.env ?? env) !== env;
    const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
    return createHost(
      { ...options, ...(moved && { frozen: undefined }), ...given },
      moved ? undefined : foundRepository,
    );
  };

  const plain: Omit<InnerHost, "registry"> = {
    version,
    cwd,
    env,
    dirs,
    json,
    interactive,
    signal,
    screen,
    info: (text) => screen.show({ type: "notice", level: "info", text }),
    warn,
    config,
    repository,
    findRepository: foundRepository,
    roster,
    sandbox: () => shared.sandboxes.getOrInsert(env, new Map()).getOrInsert(confined, lazy(openSandbox))(),
    probeVendors: async ({ thorough = false } = {}) => (await roster()).probeAll(thorough),
    vendorsFor: async (role, only) => (await (await roster()).forRole(role, only)).map(({ name }) => name),
    modelsFor: async (role) =>
      (await (await roster()).forRole(role)).map(({ name, settings, probe }) => ({
        vendor: name,
        model: settings.model ?? (probe.status === "ready" ? probe.model : undefined),
      })),
    promptBytesFor: async (role) => (await roster()).promptBytesFor(role),
    forge: (slug) =>
      forges.getOrInsert(
        slug,
        lazy(() => openForge(slug)),
      )(),
    memory: lazy(async () =>
      (await import("../memory/memory.ts")).openMemory({ repository: await repository(), dirs, env, warn }),
    ),
    store,
    findRun: (prefix) => findRun(host, prefix),
    invoke: (argv, { id } = {}) => invoke(host, argv, id),
    resume: async (id, given = {}) => (await import("../run/resume.ts")).resume(host, id, given),
    derive,
  };
  const host: InnerHost = { ...plain, registry: options.registryFor(plain) };
  return host;
}
