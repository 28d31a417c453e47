import { lstatSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { findGitHooks, isWithin, realPath, writeAtomically } from "larch/internal";
import type { Repository } from "larch/plugin";
import { type Touched, touched } from "./touched.ts";

const [START, END] = ["# larch:start", "# larch:end"];
const OWN_LINES = new RegExp(`^${START}.*\\n[^]*?^${END}\\n`, "m");
const KEPT = ".before-larch";
const SHELL_SHEBANG = /^#!.*[/ ](?:ba|da|z|k)?sh\b.*(?<!\r)\n/;

/**
 * What each hook runs. The lines after these still get git's arguments and standard input. A rebase runs `post-commit`
 * for each commit, so the shell looks first whether there is any work for larch.
 */
const HOOKS = {
  "post-commit": `larch_git=$(git rev-parse --git-dir)
if [ ! -d "$larch_git/rebase-merge" ] && [ -n "$(ls "$larch_git/larch/journal" 2>/dev/null)" ]; then
  "$larch_program" hook post-commit </dev/null || true
fi`,
  "post-rewrite": `larch_rewritten=$(cat)
printf '%s\\n' "$larch_rewritten" | "$larch_program" hook post-rewrite || true
exec <<LARCH
$larch_rewritten
LARCH`,
};

export async function installGitHooks(repository: Repository, program: string): Promise<Touched[]> {
  const { folder, husky } = await findGitHooks(repository);
  const isPrivate = isWithin(realPath(folder), repository.commonDir);
  const results: Touched[] = [];
  for (const [name, command] of Object.entries(HOOKS)) {
    const path = join(folder, name);
    if (!isPrivate && !isWithin(realPath(folder), repository.root)) {
      const advice = `other repositories may share that folder. Add this line yourself: ${program} hook ${name}`;
      results.push(touched(repository, path, "Kept", advice));
      continue;
    }
    // A hook among the repository's files also runs for people who have larch elsewhere, or not at all.
    const find = `${isPrivate ? `command -v ${program} || ` : ""}command -v larch`;
    const body = `if larch_program=$(${find}); then\n${command}\nfi`;
    mkdirSync(folder, { recursive: true });
    results.push(await install(repository, path, `${START} (records decisions)\n${body}\n${END}\n`, husky));
  }
  return results;
}

async function install(repository: Repository, path: string, lines: string, husky: boolean): Promise<Touched> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) {
    await writeAtomically(path, `#!/bin/sh\n${lines}`, 0o755);
    return touched(repository, path, "Wrote", "a new git hook.");
  }
  // Latin-1 gives each byte back as it was.
  const text = stats.isFile() ? readFileSync(path, "latin1") : "";
  const own = Buffer.from(lines).toString("latin1");
  const save = (content: string) => writeAtomically(path, Buffer.from(content, "latin1"), stats.mode);
  if (text.includes(own)) return touched(repository, path, "Kept", "it calls larch already.");
  if (OWN_LINES.test(text)) {
    await save(text.replace(OWN_LINES, () => own));
    return touched(repository, path, "Extended", "it now calls this larch.");
  }
  // At the top, since the script may end in `exit` or `exec`. Husky gives each of its files to a shell.
  const shebang = SHELL_SHEBANG.exec(text)?.[0] ?? "";
  if (stats.isFile() && (husky || (shebang && stats.mode & 0o100))) {
    await save(`${shebang}${own}${text.slice(shebang.length)}`);
    return touched(repository, path, "Extended", "your own lines run after larch's.");
  }
  // Many a hook goes by the name that it is called by, so it is called through a link of that name, at the same depth.
  const [name, links] = [basename(path), `${dirname(path)}${KEPT}`];
  mkdirSync(links, { recursive: true });
  rmSync(join(links, name), { force: true });
  symlinkSync(relative(links, `${path}${KEPT}`), join(links, name));
  renameSync(path, `${path}${KEPT}`);
  const chain = `own="$(dirname "$0")${KEPT}/${name}"\nif [ -x "$own" ]; then exec "$own" "$@"; fi\n`;
  await writeAtomically(path, `#!/bin/sh\n${lines}${chain}`, 0o755);
  return touched(repository, path, "Wrote", `it calls your own hook, which is now ${name}${KEPT}.`);
}
