import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { toJsonSchema } from "@valibot/to-json-schema";
import { describeIssues } from "larch/internal";
import { defineCommand, type Ending, type Host, messageOf } from "larch/plugin";
import * as v from "valibot";
import { openReviews, type Reviews } from "./reviews.ts";
import { commandLine, TOOLS, type Tool, type Waiting } from "./tools.ts";

/** A client that hears of progress need not give up on a long review. */
const PROGRESS_MS = 10_000;

export default defineCommand({
  name: "mcp",
  description: "Serve why, recent, decide, review and status to an MCP client, over standard input and output",

  async run(host) {
    const server = new Server({ name: "larch", version: host.version }, { capabilities: { tools: {} } });
    const calls = new Set<Promise<unknown>>();
    // Standard input is the client's, so a gate must park the run instead of asking.
    const quiet = host.derive({ interactive: false });
    const reviews = openReviews(quiet);
    server.onerror = (error) => host.warn(`MCP: ${messageOf(error)}`);
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: Object.entries(TOOLS).map(([name, { description, input, readOnly }]) => ({
        name,
        description,
        inputSchema: toJsonSchema(input),
        annotations: { readOnlyHint: readOnly, destructiveHint: false },
      })),
    }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
      const progressToken = params._meta?.progressToken;
      let [progress, message] = [0, undefined as string | undefined];
      const beat = (): void => {
        if (progressToken === undefined) return;
        const notice = { progressToken, progress: ++progress, message };
        sendNotification({ method: "notifications/progress", params: notice }).catch(server.onerror);
      };
      const timer = setInterval(beat, PROGRESS_MS);
      const onRun = (id: string): void => {
        message = `Run ${id}`;
        beat();
      };
      const call = callTool({ host: quiet, reviews, signal, onRun }, params.name, params.arguments ?? {});
      calls.add(call);
      return call.finally(() => {
        clearInterval(timer);
        calls.delete(call);
      });
    });

    await server.connect(new StdioServerTransport());
    await new Promise((resolve) => {
      process.stdin.once("end", resolve);
      host.signal.addEventListener("abort", resolve);
    });
    // A client may close its end after its last request, and still wait for the answer.
    await Bun.sleep(0);
    await Promise.allSettled(calls);
    await reviews.settled();
    await Bun.sleep(0);
    await server.close();
    return { outcome: "served", message: "The client has left.", display: "" };
  },
});

interface Caller {
  host: Host;
  reviews: Reviews;
  /** Fires when the client cancels its request. */
  signal: AbortSignal;
  onRun(id: string): void;
}

async function callTool(caller: Caller, name: string, input: unknown): Promise<CallToolResult> {
  const tool = Object.hasOwn(TOOLS, name) ? TOOLS[name] : undefined;
  if (!tool) throw new McpError(ErrorCode.InvalidParams, `There is no tool ${name}.`);
  const parsed = v.safeParse(tool.input, input);
  if (!parsed.success) {
    return { isError: true, content: [{ type: "text", text: describeIssues(parsed.issues).join("\n") }] };
  }
  const { envelope, display } = await invoke(caller, name, tool, parsed.output);
  const text = [display || envelope.message, envelope.hint].filter(Boolean).join("\n");
  return { isError: envelope.error_code !== null, content: [{ type: "text", text }], structuredContent: envelope };
}

function invoke(caller: Caller, name: string, tool: Tool, input: Record<string, unknown> & Waiting): Promise<Ending> {
  const { host, reviews, signal, onRun } = caller;
  if (name !== "review") {
    return host.derive({ signal: AbortSignal.any([host.signal, signal]) }).invoke(commandLine(name, tool, input));
  }
  const { run, wait_seconds: seconds, ...flags } = input;
  return reviews.ask({ argv: commandLine(name, tool, flags), run, seconds }, signal, onRun);
}
