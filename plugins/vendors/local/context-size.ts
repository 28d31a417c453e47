import * as v from "valibot";
import { fetchFrom, type Server } from "./settings.ts";

export interface ContextSize {
  tokens: number;
  /** What the server itself says, where it does. */
  told?: number;
}

const USUAL_TOKENS = 32_768;
const TIMEOUT_MS = 2000;
/** A server that cuts a prompt keeps a few tokens more or fewer than its limit. */
const SLACK_TOKENS = 4;
/** No tokenizer gets much more than this from code, so a count below it has missed a part. */
const MOST_BYTES_PER_TOKEN = 4.5;

const Size = v.fallback(v.optional(v.pipe(v.number(), v.integer(), v.minValue(256))), undefined);
const Listed = v.object({
  id: v.optional(v.string()),
  name: v.optional(v.string()),
  /** In the words of vLLM, LM Studio, Ollama and llama.cpp. */
  max_model_len: Size,
  loaded_context_length: Size,
  context_length: Size,
  meta: v.nullish(v.object({ n_ctx: Size })),
});
const Models = v.object({ data: v.array(Listed) });
const Running = v.object({ models: v.array(Listed) });
const Properties = v.object({ default_generation_settings: v.object({ n_ctx: Size }) });

/** The smaller of the user's figure and the server's. A server that is down tells nothing, and fails its call. */
export async function askContextSize(server: Server): Promise<ContextSize> {
  const base = server.url.replace(/\/+$/, "");
  const root = base.replace(/\/v1$/, "");
  const get = async <Output>(url: string, schema: v.GenericSchema<unknown, Output>): Promise<Output | undefined> => {
    const answer = fetchFrom(server, url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const parsed = v.safeParse(schema, await answer.then((response) => response.json()).catch(() => undefined));
    return parsed.success ? parsed.output : undefined;
  };
  const own = (all: v.InferOutput<typeof Listed>[] = []) =>
    all.find(({ id, name }) => [server.model, `${server.model}:latest`].includes(id ?? name ?? ""));
  const [listing, properties, ollama, studio] = await Promise.all([
    get(`${base}/models`, Models),
    get(`${root}/props`, Properties),
    // These two know it only of a model that is loaded.
    get(`${root}/api/ps`, Running),
    get(`${root}/api/v0/models`, Models),
  ]);
  const listed = own(listing?.data);
  const told =
    properties?.default_generation_settings.n_ctx ??
    listed?.meta?.n_ctx ??
    listed?.max_model_len ??
    own(ollama?.models)?.context_length ??
    own(studio?.data)?.loaded_context_length;
  const known = [server.contextTokens, told].filter((size) => size !== undefined);
  return { tokens: known.length > 0 ? Math.min(...known) : USUAL_TOKENS, told };
}

/**
 * Whether the server read only a part of `bytes`. A low count alone proves nothing, since some servers leave out what
 * they had cached: it must also be the size of a context.
 */
export function wasCut(counted: number, bytes: number, { told }: ContextSize): boolean {
  const isNear = (size: number): boolean => size >= 2048 && Math.abs(counted - size) <= SLACK_TOKENS;
  if (told !== undefined && isNear(told)) return true;
  const usualSizes = [2048, Math.round(counted / 4096) * 4096];
  return usualSizes.some(isNear) && bytes > counted * MOST_BYTES_PER_TOKEN;
}
