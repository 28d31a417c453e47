import { isAbsolute, join } from "node:path";
import { CLAUDE_WRITE_TOOLS, realPath } from "larch/internal";
import type { Host } from "larch/plugin";
import * as v from "valibot";

const Text = v.fallback(v.optional(v.string()), undefined);
const ToolData = v.fallback(v.object({ file_path: Text, notebook_path: Text, plan: Text }), {});

/** The fields that larch reads. Other tools put other things under the same names, so a misfit counts as absent. */
export const ClaudeEvent = v.object({
  hook_event_name: v.string(),
  cwd: Text,
  transcript_path: Text,
  scratchpad_dir: Text,
  prompt: Text,
  tool_name: Text,
  tool_use_id: Text,
  tool_input: ToolData,
  tool_response: ToolData,
});

export type ClaudeEvent = v.InferOutput<typeof ClaudeEvent>;

/** The file that a tool writes, with symlinks resolved. Undefined for a tool that writes none. */
export function writtenFile({ cwd, dirs }: Host, { tool_name = "", tool_input }: ClaudeEvent): string | undefined {
  const path = tool_input.file_path ?? tool_input.notebook_path;
  if (!path || !CLAUDE_WRITE_TOOLS.includes(tool_name)) return undefined;
  if (path.startsWith("~/")) return realPath(join(dirs.home, path.slice(2)));
  return realPath(isAbsolute(path) ? path : `${cwd}/${path}`);
}
