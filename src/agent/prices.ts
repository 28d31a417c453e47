import type { Price } from "../config/sections/agents.ts";
import generated from "./price-table.json" with { type: "json" };
import type { CallUsage } from "./usage.ts";

type Tokens = Omit<CallUsage, "usd">;

/** Models that the data set of price-table.json lacks so far, in US dollars for a million tokens. */
const NEWER: Record<string, Price> = {
  "gpt-6.3-astra": { input: 8, cached_input: 0.4, cache_write: 10, output: 40 },
  "gpt-6.2-astra": { input: 8, cached_input: 0.4, cache_write: 10, output: 40 },
  "gpt-6.2-sol": { input: 2, cached_input: 0.1, cache_write: 2.5, output: 10 },
  "gpt-6.1-terra": { input: 1, cached_input: 0.05, cache_write: 1.25, output: 5 },
};

/** The rates of the dearest models that a vendor chooses by itself. The table's "pro" models cost many times that. */
const DEAREST: Price = { input: 10, cached_input: 1, cache_write: 12.5, output: 50 };

/** Null for a model that neither the user's table nor larch's has. A near name is never guessed at. */
export function priceCall(model: string | undefined, usage: Tokens, overrides: Record<string, Price>): number | null {
  if (model === undefined) return null;
  const price = lookUp(overrides, model) ?? lookUp(generated.prices, model) ?? lookUp(NEWER, model);
  return price ? cost(price, usage) : null;
}

/** What the tokens cost at the dearest usual rates. */
export function worstCasePrice(usage: Tokens): number {
  return cost(DEAREST, usage);
}

function lookUp(table: Record<string, Price>, model: string): Price | undefined {
  const prices = new Map(Object.entries(table).map(([name, price]) => [spelling(name), price]));
  const undated = spelling(model)
    .replace(/\[1m\]$/, "")
    .replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, "");
  // OpenCode and gateways write "anthropic/claude-opus-5".
  return prices.get(spelling(model)) ?? prices.get(undated) ?? prices.get(undated.replace(/^.*\//, ""));
}

/** Cursor reports "GPT-5.4 Mini" for gpt-5.4-mini. */
function spelling(model: string): string {
  return model
    .trim()
    .toLowerCase()
    .replace(/[\s.]+/g, "-");
}

function cost({ input, output, cached_input = input, cache_write = input }: Price, usage: Tokens): number {
  const millionths =
    usage.fresh_input_tokens * input +
    usage.cached_input_tokens * cached_input +
    usage.cache_write_tokens * cache_write +
    usage.output_tokens * output;
  return millionths / 1e6;
}
