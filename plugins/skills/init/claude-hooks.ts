import { appendFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { CLAUDE_WRITE_TOOLS, describeIssues, realPath, writeAtomically } from "larch/internal";
import { LarchError, type Repository, readUserFile } from "larch/plugin";
import * as v from "valibot";
import { type Touched, touched } from "./touched.ts";

/** The user's own file: the shared one would give their colleagues a path of this machine. */
const SETTINGS = ".claude/settings.local.json";
const MAX_SETTINGS_BYTES = 8 * 1024 * 1024;
const OWN_ENDING = " hook claude || true";

const MATCHERS = {
  SessionStart: "startup|resume",
  UserPromptSubmit: undefined,
  PreToolUse: CLAUDE_WRITE_TOOLS.join("|"),
  PostToolUse: [...CLAUDE_WRITE_TOOLS, "ExitPlanMode"].join("|"),
};

const notList = v.custom((value) => !Array.isArray(value), "must not be a list");
const Group = v.looseObject({ hooks: v.optional(v.array(v.looseObject({ command: v.optional(v.string()) }))) });
const Settings = v.pipe(
  notList,
  v.looseObject({ hooks: v.optional(v.pipe(notList, v.record(v.string(), v.array(Group)))) }),
);

type Settings = v.InferOutput<typeof Settings>;

/** Reads the settings, and gives the function that writes them back with larch's hooks. */
export async function planClaudeHooks(repository: Repository, program: string): Promise<() => Promise<Touched>> {
  const path = join(repository.root, SETTINGS);
  const exists = existsSync(path);
  const text = exists ? await readUserFile(path, "settings file", MAX_SETTINGS_BYTES) : "";
  const before = parseSettings(text);
  const after = withHooks(before, `${program}${OWN_ENDING}`);
  return async () => {
    if (Bun.deepEquals(before, after)) return touched(repository, path, "Kept", "it calls larch already.");
    const indent = /^[ \t]+/m.exec(text)?.[0] ?? 2;
    await writeAtomically(
      realPath(path),
      `${JSON.stringify(after, null, indent)}\n`,
      exists ? statSync(path).mode : 0o644,
    );
    await keepOutOfCommits(repository);
    return touched(repository, path, exists ? "Extended" : "Wrote", "Claude Code's hooks, from its next session on.");
  };
}

/** Gives the file's own object, since valibot's copy would have its keys in another order. */
function parseSettings(text: string): Settings {
  if (!text.trim()) return {};
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), Settings), text);
  if (result.success) return JSON.parse(text);
  const message = `Cannot add hooks to ${SETTINGS}: ${describeIssues(result.issues)[0]}.`;
  throw new LarchError("BAD_SETTINGS", message, "Mend that file, then run `larch init --hooks` again.");
}

function withHooks(original: Settings, command: string): Settings {
  const settings = structuredClone(original);
  settings.hooks ??= {};
  for (const [event, matcher] of Object.entries(MATCHERS)) {
    const groups = settings.hooks[event] ?? [];
    const own = groups.flatMap(({ hooks = [] }) => hooks).find((hook) => hook.command?.endsWith(OWN_ENDING));
    if (own) own.command = command;
    else settings.hooks[event] = [...groups, { matcher, hooks: [{ type: "command", command }] }];
  }
  return settings;
}

async function keepOutOfCommits({ commonDir, tryGit }: Repository): Promise<void> {
  if ((await tryGit(["check-ignore", "--quiet", "--no-index", SETTINGS])).status !== 1) return;
  mkdirSync(join(commonDir, "info"), { recursive: true });
  appendFileSync(join(commonDir, "info", "exclude"), `\n/${SETTINGS}\n`);
}
