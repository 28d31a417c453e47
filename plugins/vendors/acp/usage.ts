import type { CallUsage } from "larch/plugin";
import * as v from "valibot";

export const Count = v.fallback(v.pipe(v.number(), v.finite(), v.minValue(0)), 0);

export const TokenCounts = v.object({
  inputTokens: Count,
  outputTokens: Count,
  thoughtTokens: Count,
  cachedReadTokens: Count,
  cachedWriteTokens: Count,
  totalTokens: Count,
});
export type TokenCounts = v.InferOutput<typeof TokenCounts>;

export type Tokens = Omit<CallUsage, "usd">;

/** The protocol leaves open whether the input includes the cached tokens, so the total decides. */
export function tokensOf(counts: TokenCounts): Tokens {
  const { inputTokens, outputTokens, thoughtTokens, cachedReadTokens, cachedWriteTokens, totalTokens } = counts;
  const cached = cachedReadTokens + cachedWriteTokens;
  const isApart = cached > inputTokens || totalTokens === inputTokens + outputTokens + thoughtTokens + cached;
  return {
    fresh_input_tokens: isApart ? inputTokens : inputTokens - cached,
    cached_input_tokens: cachedReadTokens,
    cache_write_tokens: cachedWriteTokens,
    output_tokens: outputTokens + thoughtTokens,
  };
}

/** Adds one request as Qwen Code reports it. Most of its servers count the thoughts within the output. */
export function addRequest(sum: Tokens | undefined, counts: TokenCounts): Tokens {
  const isWithin = counts.totalTokens === counts.inputTokens + counts.outputTokens;
  const one = tokensOf(isWithin ? { ...counts, thoughtTokens: 0 } : counts);
  for (const kind of Object.keys(one) as (keyof Tokens)[]) one[kind] += sum?.[kind] ?? 0;
  return one;
}
