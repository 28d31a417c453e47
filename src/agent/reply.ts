import { type JsonSchema, type OverrideSchemaContext, toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { splitAtFences } from "../base/markdown.ts";
import { describeIssues, parseJson } from "../base/parse.ts";
import { isGained } from "./gained.ts";
import { MAX_REPLY_BYTES } from "./program.ts";

const MAX_PROBLEMS = 20;
const AnObject = v.record(v.string(), v.unknown());

export interface ReplyFormat<Reply> {
  reply: v.GenericSchema<unknown, Reply>;
  check?(reply: Reply): string[];
}

/** The JSON Schema of a reply, closed as OpenAI's strict mode demands. */
export function strictSchema(reply: v.GenericSchema): Record<string, unknown> {
  const { $schema: _, ...schema } = toJsonSchema(reply, {
    errorMode: "ignore",
    typeMode: "input",
    overrideSchema: requireGained,
  });
  const close = (_key: string, node: { type?: unknown } | null): unknown =>
    node?.type === "object" ? { ...node, additionalProperties: false } : node;
  return JSON.parse(JSON.stringify(schema), close);
}

/** Strict mode knows neither optional keys nor defaults, so a model is asked for a gained key like any other. */
function requireGained({ valibotSchema, jsonSchema }: OverrideSchemaContext): JsonSchema | undefined {
  if (isGained(valibotSchema)) return { ...jsonSchema, default: undefined };
  if (!("entries" in valibotSchema)) return undefined;
  const asked = Object.entries(valibotSchema.entries as v.ObjectEntries).filter(
    ([key, entry]) => isGained(entry) || jsonSchema.required?.includes(key),
  );
  return { ...jsonSchema, required: asked.map(([key]) => key) };
}

/** Paths into `cwd` come back relative, since the run may go on in another folder. */
export function readReply<Reply>(
  given: { reply: unknown } | { text: string },
  format: ReplyFormat<Reply>,
  cwd: string,
): { reply: Reply } | { problems: string[] } {
  const value = "text" in given ? objectIn(given.text) : given.reply;
  if (value === undefined) return { problems: ["The reply holds no JSON object."] };
  const json = JSON.stringify(value);
  if (json.length > MAX_REPLY_BYTES) return { problems: [`The reply is larger than ${MAX_REPLY_BYTES} bytes.`] };
  const folder = JSON.stringify(cwd).slice(1, -1);
  const result = v.safeParse(format.reply, JSON.parse(json.replaceAll(`${folder}/`, "").replaceAll(folder, ".")));
  const problems = result.success ? (format.check?.(result.output) ?? []) : describeIssues(result.issues);
  return result.success && problems.length === 0
    ? { reply: result.output }
    : { problems: problems.slice(0, MAX_PROBLEMS) };
}

/** The whole text, or else the last fenced block, or else what the outermost braces hold. */
function objectIn(text: string): unknown {
  const whole = parseJson(AnObject, text);
  if (whole) return whole;
  const pieces = splitAtFences(text, ({ lead }) => lead === "");
  const blocks = pieces.map((piece) => (typeof piece === "string" ? piece : piece.content)).reverse();
  const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  return [...blocks, braced]
    .values()
    .map((candidate) => parseJson(AnObject, candidate))
    .find(Boolean);
}
