/** What one call used. The three kinds of input do not overlap. */
export interface CallUsage {
  fresh_input_tokens: number;
  cached_input_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  /** Null where the price is unknown. */
  usd: number | null;
  /** What the cache saved against fresh input, at list prices. It is negative for a call that only filled it. */
  saved_usd?: number;
}

/** What many calls used, as the JSON envelope shows it. */
export interface Usage {
  calls: number;
  /** Fresh and cached together. */
  input_tokens: number;
  cached_input_tokens: number;
  output_tokens: number;
  /** Null where the price of any call is unknown. */
  usd: number | null;
  /** The sum of the prices that are known. */
  known_usd: number;
  unpriced_calls: number;
  /** Of the calls that used a cache and whose prices are known. Absent where there is none. */
  saved_usd?: number;
}

export function sumUsage(calls: CallUsage[]): Usage {
  const sum = (pick: (call: CallUsage) => number): number => calls.reduce((total, call) => total + pick(call), 0);
  const known = Number(sum((call) => call.usd ?? 0).toFixed(8));
  const unpriced = sum((call) => Number(call.usd === null));
  return {
    calls: calls.length,
    input_tokens: sum((call) => call.fresh_input_tokens + call.cached_input_tokens + call.cache_write_tokens),
    cached_input_tokens: sum((call) => call.cached_input_tokens),
    output_tokens: sum((call) => call.output_tokens),
    usd: unpriced > 0 ? null : known,
    known_usd: known,
    unpriced_calls: unpriced,
    ...(calls.some(({ saved_usd }) => saved_usd !== undefined) && {
      saved_usd: Number(sum((call) => call.saved_usd ?? 0).toFixed(8)),
    }),
  };
}

export function renderCost({ usd, known_usd }: Pick<Usage, "usd" | "known_usd">): string {
  const dollars = `$${known_usd.toFixed(known_usd > 0 && known_usd < 0.01 ? 4 : 2)}`;
  if (usd !== null) return dollars;
  return known_usd > 0 ? `${dollars} + unknown` : "unknown";
}

/** Such as `41,200 tokens (62% of the input), which saved $0.12`. Undefined where nothing came from a cache. */
export function renderCached({ input_tokens, cached_input_tokens: cached, saved_usd = 0 }: Usage): string | undefined {
  if (cached === 0) return undefined;
  const saving = saved_usd > 0 ? `, which saved ${renderCost({ usd: saved_usd, known_usd: saved_usd })}` : "";
  return `${cached.toLocaleString("en-US")} tokens (${Math.round((100 * cached) / input_tokens)}% of the input)${saving}`;
}

export function addUsage(parts: Usage[]): Usage {
  const sum = (field: Exclude<keyof Usage, "usd">): number =>
    Number(parts.reduce((total, usage) => total + (usage[field] ?? 0), 0).toFixed(8));
  return {
    calls: sum("calls"),
    input_tokens: sum("input_tokens"),
    cached_input_tokens: sum("cached_input_tokens"),
    output_tokens: sum("output_tokens"),
    usd: sum("unpriced_calls") > 0 ? null : sum("known_usd"),
    known_usd: sum("known_usd"),
    unpriced_calls: sum("unpriced_calls"),
    ...(parts.some(({ saved_usd }) => saved_usd !== undefined) && { saved_usd: sum("saved_usd") }),
  };
}
