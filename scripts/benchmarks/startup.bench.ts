import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Figure } from "../bench.ts";
import { compile, root } from "../build.ts";
import { median } from "./median.ts";

const WARM_UPS = 5;
const ROUNDS = 101;

export default async function measure(): Promise<Figure[]> {
  const folder = mkdtempSync(join(tmpdir(), "larch-bench-"));
  try {
    writeFileSync(join(folder, "empty.ts"), "");
    await compile(join(folder, "empty.ts"), join(folder, "empty"));
    // The two take turns, so that a change in the machine's load meets both.
    const rounds = Array.from({ length: WARM_UPS + ROUNDS }, () => ({
      empty: time(join(folder, "empty"), folder),
      larch: time(join(root, "dist", "larch"), folder),
    })).slice(WARM_UPS);
    const empty = median(rounds.map((round) => round.empty));
    const larch = median(rounds.map((round) => round.larch));
    const detail = `${larch.toFixed(1)} ms against ${empty.toFixed(1)} ms, medians of ${ROUNDS} starts`;
    return [{ name: "larch --version against an empty compiled program", value: larch / empty, atMost: 2, detail }];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function time(program: string, home: string): number {
  const start = performance.now();
  const { success, stderr } = Bun.spawnSync([program, "--version"], { cwd: home, env: { HOME: home } });
  if (!success) throw new Error(`${program} failed: ${stderr}`);
  return performance.now() - start;
}
