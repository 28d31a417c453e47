// Runs `bun test`, and closes with one line of totals.
// test/slow is left out, unless a file of it is named, or `--slow` (it alone) or `--all` (both tiers) is given.
import { stripVTControlCharacters } from "node:util";

const given = Bun.argv.slice(2);
const args = given.filter((arg) => arg !== "--slow" && arg !== "--all");

function tier(): string[] {
  if (given.includes("--all") || args.some((arg) => /(?:^|\/)slow(?:\/|$)/.test(arg))) return [];
  return given.includes("--slow") ? ["test/slow/"] : ["--path-ignore-patterns=**/slow/**"];
}

const child = Bun.spawn([process.execPath, "test", "--parallel", "--timeout=120000", ...tier(), ...args], {
  stdout: "inherit",
  stderr: "pipe",
});
let tail = "";
for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
  process.stderr.write(text);
  tail = (tail + text).slice(-2000);
}
const count = (word: string): number =>
  Number(stripVTControlCharacters(tail).match(new RegExp(`^\\s*(\\d+) ${word}$`, "m"))?.[1] ?? 0);
const status = await child.exited;
console.log(`${count("pass")} passed, ${Math.max(count("fail"), status === 0 ? 0 : 1)} failed`);
process.exitCode = status;
