import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Figure } from "../bench.ts";
import { root } from "../build.ts";
import { median } from "./median.ts";

const [SHORT, LONG] = [2000, 20_000];
const FILES = 200;
const FILE = "src/part7.ts";
const ROUNDS = 21;

export default async function measure(): Promise<Figure[]> {
  const home = mkdtempSync(join(tmpdir(), "larch-bench-"));
  const env = { PATH: process.env.PATH, HOME: home, LARCH_HOME: join(home, "state"), GIT_CONFIG_NOSYSTEM: "1" };
  const run = (cwd: string, argv: string[], stdin?: string): { ms: number; stdout: string } => {
    const start = performance.now();
    const result = Bun.spawnSync(argv, { cwd, env, stdin: stdin === undefined ? "ignore" : Buffer.from(stdin) });
    const ms = performance.now() - start;
    if (!result.success) throw new Error(`${argv.join(" ")} failed: ${result.stderr}`);
    return { ms, stdout: result.stdout.toString() };
  };
  const repositoryOf = (commits: number): string => {
    const folder = join(home, String(commits));
    run(home, ["git", "init", "--quiet", "--initial-branch=main", folder]);
    run(folder, ["git", "fast-import", "--quiet"], history(commits));
    run(folder, ["git", "reset", "--quiet", "--hard"]);
    return folder;
  };
  const why = (folder: string, state: string): number => {
    env.LARCH_HOME = join(home, state);
    const { ms, stdout } = run(folder, [join(root, "dist", "larch"), "why", FILE, "--json"]);
    if (JSON.parse(stdout).decisions.length < SHORT / FILES) throw new Error(`why left decisions out: ${stdout}`);
    return ms;
  };

  try {
    const [short, long] = [repositoryOf(SHORT), repositoryOf(LONG)];
    for (const folder of [short, long]) why(folder, "kept");
    // They take turns, so that a change in the machine's load meets all. Each unindexed call also builds the index.
    const rounds = Array.from({ length: ROUNDS }, (_, round) => ({
      log: run(short, ["git", "log", "--", FILE]).ms,
      unindexed: why(short, `new-${round}`),
      indexed: why(short, "kept"),
      long: why(long, "kept"),
    }));
    type Measure = keyof (typeof rounds)[number];
    const usual = (name: Measure): number => median(rounds.map((round) => round[name]));
    const figure = (name: string, one: Measure, other: Measure, atMost: number): Figure => ({
      name,
      value: usual(one) / usual(other),
      atMost,
      detail: `${usual(one).toFixed(1)} ms against ${usual(other).toFixed(1)} ms, medians of ${ROUNDS}`,
    });
    return [
      figure("why without an index against git log -- FILE, at 2,000 commits", "unindexed", "log", 2),
      figure("why with an index against git log -- FILE, at 2,000 commits", "indexed", "log", 1),
      figure("why with an index, at 20,000 commits against 2,000", "long", "indexed", 2),
    ];
  } finally {
    rmSync(home, { recursive: true });
  }
}

/** A stream for `git fast-import`, in which each commit changes one file and has both trailers and a note. */
function history(commits: number): string {
  const block = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const signed = (seconds: number): string => `committer Bench <bench@example.com> ${seconds} +0000\n`;
  const [main, notes] = [[""], [`commit refs/notes/cairn\n${signed(0)}${block("Notes")}`]];
  for (let n = 1; n <= commits; n++) {
    const [id, file, seconds] = [n.toString(16).padStart(8, "0"), `src/part${n % FILES}.ts`, 1_700_000_000 + 60 * n];
    const [intent, constraint] = [`Wait ${n} ms between retries`, `the server refuses a retry within ${n} ms`];
    const rejected = { alternative: "retry at once", reason: "the server blocks the client" };
    const trailers = `Lore-id: ${id}\nConstraint: ${constraint}\nRejected: ${rejected.alternative} | ${rejected.reason}`;
    const message = block(`${intent}\n\n${trailers}\nConfidence: high\n`);
    main.push(`commit refs/heads/main\nmark :${n}\n${signed(seconds)}${message}`);
    main.push(`M 100644 inline ${file}\n${block(`export const wait = ${n};\n`)}`);

    const createdAt = new Date(seconds * 1000).toISOString();
    const content = { intent, summary: intent, files: [file], constraints: [constraint], rejected: [rejected] };
    const origin = { confidence: "high", supersedes: [], createdAt, sourceIds: [] };
    const atoms = [{ id, loreId: id, level: 0, decisionId: id, ...content, ...origin }];
    notes.push(
      `N inline :${n}\n${block(JSON.stringify({ v: 1, commit: "", generatedAt: createdAt, loreId: id, atoms }))}`,
    );
  }
  return [...main, ...notes].join("");
}
