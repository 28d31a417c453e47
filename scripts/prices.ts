// Rewrites larch's price table from the installed version of pydantic's genai-prices.
import { join } from "node:path";
import { findProvider, type MatchLogic, type ModelInfo, type ModelPrice } from "@pydantic/genai-prices";
import manifest from "../package.json" with { type: "json" };
import type { Price } from "../src/config/sections/agents.ts";

export const PRICE_TABLE = join(import.meta.dir, "..", "src", "agent", "price-table.json");

/** A name gets the price of the first provider that lists it: the model's maker, and then those that resell it. */
const PROVIDERS: [id: string, names?: RegExp][] = [
  ["anthropic"],
  ["openai"],
  ["google"],
  ["x-ai"],
  ["cursor"],
  ["deepseek"],
  ["mistral"],
  ["moonshotai"],
  ["minimax"],
  ["zai"],
  ["aws", /^(?:\w+\.)?anthropic\./],
  ["openrouter", /^qwen\//],
];

/** `day` picks among prices that change on a date. */
export function renderPriceTable(day: string): string {
  const prices = new Map<string, Price>();
  for (const [providerId, wanted = /./] of PROVIDERS) {
    const provider = findProvider({ providerId });
    if (!provider) throw new Error(`The data set no longer has the provider ${providerId}.`);
    for (const model of provider.models) {
      const price = priceOf(model, day);
      const names = [model.id, ...exactNames(model.match)].filter((name) => wanted.test(name));
      for (const name of names) if (price) prices.getOrInsert(name.toLowerCase().replace(/^qwen\//, ""), price);
    }
  }
  const source = `@pydantic/genai-prices ${manifest.devDependencies["@pydantic/genai-prices"]}, MIT licence`;
  const rows = [...prices].map(([name, price]) => `    ${JSON.stringify(name)}: ${JSON.stringify(price)}`).sort();
  return `{\n  "source": "${source}",\n  "day": "${day}",\n  "prices": {\n${rows.join(",\n")}\n  }\n}\n`;
}

/** Its other rules match by a part of the name, which would price a new model as an old one. */
function exactNames(match: MatchLogic): string[] {
  if ("or" in match) return match.or.flatMap(exactNames);
  return "equals" in match ? [match.equals] : [];
}

function priceOf({ prices }: ModelInfo, day: string): Price | undefined {
  const current = Array.isArray(prices)
    ? prices.findLast(({ constraint }) => !constraint || ("start_date" in constraint && constraint.start_date <= day))
        ?.prices
    : prices;
  const rate = (key: keyof ModelPrice): number | undefined => {
    const value = current?.[key];
    return typeof value === "object" ? value.base : value;
  };
  const [input, output] = [rate("input_mtok"), rate("output_mtok")];
  if (!input || !output) return undefined;
  return { input, cached_input: rate("cache_read_mtok"), cache_write: rate("cache_write_mtok"), output };
}

if (import.meta.main) await Bun.write(PRICE_TABLE, renderPriceTable(new Date().toISOString().slice(0, 10)));
