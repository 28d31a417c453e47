import { runProcess } from "./process.ts";
import type { ConfinedResult, Confiner, Sandbox, SandboxOptions } from "./types.ts";

/** Refuses where the sandbox cannot start. Sandboxes share nothing, so a process may open several. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { spawn, ...rest } = options.enabled
    ? await (await import("./confine.ts")).openConfined(options)
    : unconfined(options);
  const closing = new AbortController();
  const running = new Set<Promise<ConfinedResult>>();
  return {
    ...rest,
    enabled: options.enabled,
    spawn(confinement, spec) {
      const signal = AbortSignal.any(spec.signal ? [spec.signal, closing.signal] : [closing.signal]);
      const call = spawn(confinement, { ...spec, signal }).finally(() => running.delete(call));
      running.add(call);
      return call;
    },
    async close() {
      closing.abort();
      await Promise.allSettled(running);
    },
  };
}

function unconfined({ env }: SandboxOptions): Confiner {
  return {
    async spawn({ tree, overlays = [] }, spec) {
      if (overlays.length > 0) throw new Error("An overlay needs the sandbox.");
      const result = await runProcess({ ...spec, cwd: spec.cwd ?? tree, env: { ...env, ...spec.env }, tethered: true });
      return { ...result, refusals: [] };
    },
    canOverlay: async () => false,
    admit: async () => [],
  };
}
