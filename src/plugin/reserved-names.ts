/**
 * The names that 0.1.0 built in, which no plugin or alias can have. The lists never grow: any later built-in gives way
 * to a user who had its name first.
 */
export const RESERVED_NAMES = {
  command: `design implement review ship eval status runs logs resume pause report queue worker ask research why recent
    decide consolidate dismiss dream mcp issue deps block-issue bug report-tokens calibration gc-run-logs cleanup
    upgrade fork redact init doctor demo plugins trust completions hook run-log return-login demo-agent
    local-tool`.split(/\s+/),
  vendor: ["claude", "codex", "cursor", "local", "command"],
  forge: [] as string[],
};

/** Skills and commands share their names. */
export type Namespace = keyof typeof RESERVED_NAMES;

/** Before a name, it asks for the built-in, whoever else has that name. */
export const BUILT_IN = "builtin:";
