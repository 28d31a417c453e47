// Writes docs/commands.md from what the built binary says of itself.
import { join } from "node:path";

const root = join(import.meta.dir, "..");
export const REFERENCE = join(root, "docs", "commands.md");

/** The page names these once. */
const EVERYWHERE = ["--json", "--quiet", "--verbose"];
const SHARED = [...EVERYWHERE, "--budget", "--wait", "--no-sandbox"];

export function renderReference(): string {
  const sections = help().flatMap((line, at, lines) => {
    const name = /^ {2}(\S+)/.exec(line)?.[1];
    if (name) return [renderCommand(name)];
    return lines[at + 1]?.startsWith("  ") ? [`## ${line}`] : [];
  });
  const head = `# Commands

Written by \`npm run reference\` from \`larch COMMAND --help\`. Each command takes \`--json\`,
[\`--quiet\` and \`--verbose\`](scripting.md#progress). Those marked [run](runs.md) also take
\`--budget USD\`, \`--wait\` and \`--no-sandbox\`.`;
  return `${[head, ...sections].join("\n\n")}\n`;
}

function renderCommand(name: string): string {
  const [title = "", ...lines] = help(name);
  const rows = lines.flatMap((line) => {
    const [, argument, meaning = ""] = /^ +(\S.*?)(?: {3,}(.*))?$/.exec(line) ?? [];
    return argument ? [{ argument, meaning, flag: argument.split("=")[0] ?? "" }] : [];
  });
  const isRun = SHARED.every((flag) => rows.some((row) => row.flag === flag));
  const own = rows.filter(({ flag }) => !(isRun ? SHARED : EVERYWHERE).includes(flag));
  const list = own.map(({ argument, meaning }) => `- \`${argument}\` ${meaning}`.trimEnd());
  const description = `${title.replace(/ \(larch \S+\)$/, "")}.${isRun ? " (run)" : ""}`;
  return [`### larch ${name}`, description, list.join("\n")].filter(Boolean).join("\n\n");
}

function help(...name: string[]): string[] {
  const env = { PATH: process.env.PATH, LARCH_HOME: join(root, "dist", "no-home") };
  const { stdout, stderr, success } = Bun.spawnSync([join(root, "dist", "larch"), ...name, "--help"], { env });
  if (!success) throw new Error(stderr.toString());
  return stdout.toString().split("\n");
}

if (import.meta.main) await Bun.write(REFERENCE, renderReference());
