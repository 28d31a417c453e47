import { toJsonSchema } from "@valibot/to-json-schema";
import {
  describeIssues,
  type FileFacts,
  FileSighting,
  type PathPolicy,
  printable,
  workspacePolicy,
} from "larch/internal";
import { type ConfinedResult, excerpt, parseJson, type VendorContext, type VendorRequest } from "larch/plugin";
import * as v from "valibot";
import type { ToolDefinition } from "./client.ts";
import type { FileJob } from "./file-tools.ts";
import { READER_TOOLS, TOOLS, type ToolUse, WRITER_TOOLS } from "./tools.ts";

export interface Toolbox {
  definitions: ToolDefinition[];
  /** Kept only under a skill's own policy. */
  facts: FileFacts;
  /** Gives what to tell the model, in about `bytes` at most. The model's mistakes are answered, never thrown. */
  use(id: string, name: string, input: object | undefined, bytes: number): Promise<string>;
}

const FILE_TOOL_TIMEOUT_MS = 120_000;
const SHELL_TIMEOUT_MS = 600_000;
const MIN_ANSWER_BYTES = 200;
const MAX_ANSWER_BYTES = 100_000;

const Outcome = v.union([
  v.object({ text: v.string(), seen: v.array(FileSighting) }),
  v.object({
    error_code: v.string(),
    message: v.string(),
    hint: v.string(),
    candidates: v.optional(v.array(v.string())),
  }),
]);

export function openToolbox(request: VendorRequest, context: VendorContext, ownPolicy?: PathPolicy): Toolbox {
  const offered = request.access === "write" ? WRITER_TOOLS : READER_TOOLS;
  const policy = ownPolicy ?? workspacePolicy(request.cwd);
  const facts: FileFacts = { seen: [], refused: [] };

  async function useFileTool(use: FileJob["use"], bytes: number): Promise<string> {
    const result = await context.spawn(
      {
        argv: [process.execPath, "local-tool", "--json"],
        // In the tree, larch would read the larch.toml that an agent may have written there.
        cwd: context.scratch,
        stdin: JSON.stringify({ policy, use, bytes } satisfies FileJob),
        timeoutMs: FILE_TOOL_TIMEOUT_MS,
      },
      { read: [process.execPath, ...(ownPolicy?.roots ?? [])] },
    );
    const outcome = parseJson(Outcome, result.stdout);
    if (outcome && "text" in outcome) {
      if (ownPolicy) facts.seen.push(...outcome.seen);
      return outcome.text;
    }
    const { error_code: code, ...words } = outcome ?? breakdown(result);
    if (ownPolicy && use.name === "read") facts.refused.push({ path: use.input.path, code, ...words });
    return `Error ${code}: ${words.message} ${words.hint}`;
  }

  async function useShell(command: string, bytes: number): Promise<string> {
    if (command.includes("\0")) return "Error: a command cannot hold a NUL character.";
    const argv = ["/bin/sh", "-c", 'exec 2>&1; command=$(cat); exec </dev/null; eval "$command"'];
    const result = await context.spawn({ argv, stdin: command, timeoutMs: SHELL_TIMEOUT_MS, keepBytes: bytes });
    const ending = result.ended === "timeout" ? "It ran out of time." : `Exit status ${result.status}.`;
    const refusals = result.refusals.slice(0, 5).map(({ kind, target }) => `The sandbox refused: ${kind} ${target}`);
    const cut = result.truncated ? ["Only the end of its output follows."] : [];
    return [ending, ...refusals, ...cut, printable(result.stdout)].join("\n");
  }

  return {
    facts,
    definitions: offered.map((name) => {
      const { $schema: _, ...parameters } = toJsonSchema(TOOLS[name].input);
      return { type: "function", function: { name, description: TOOLS[name].description, parameters } };
    }),

    async use(id, wanted, written, room) {
      const name = offered.find((tool) => tool === wanted);
      if (!name) return `Error: you have no tool named ${excerpt(wanted, 60)}. You have: ${offered.join(", ")}.`;
      if (!written) return "Error: the arguments are not one valid JSON object. Call the tool again.";
      const parsed = v.safeParse(TOOLS[name].input, withoutNulls(written));
      if (!parsed.success) return `Error: invalid arguments. ${describeIssues(parsed.issues).join("; ")}`;
      const use = { name, input: parsed.output } as ToolUse;
      const bytes = Math.floor(Math.min(Math.max(room, MIN_ANSWER_BYTES), MAX_ANSWER_BYTES));
      context.emit({
        type: "tool_start",
        id,
        tool: name,
        detail: excerpt(String(Object.values(use.input)[0] ?? ""), 200),
      });
      try {
        return await (use.name === "shell" ? useShell(use.input.command, bytes) : useFileTool(use, bytes));
      } finally {
        context.emit({ type: "tool_end", id });
      }
    },
  };
}

/** Models write null for an argument that they mean to leave out. */
function withoutNulls(input: object): object {
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
}

function breakdown({ ended, stderr }: ConfinedResult): { error_code: string; message: string; hint: string } {
  const message = ended === "timeout" ? "The tool ran out of time." : `The tool failed: ${excerpt(stderr, 300)}`;
  return { error_code: "FILE_UNREADABLE", message, hint: "Try a narrower path or a simpler pattern." };
}
