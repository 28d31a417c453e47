import type { CallUsage, Vendor, VendorRequest, VendorResult } from "larch/plugin";

/**
 * Anthropic refuses a longer lifetime after a shorter one, and Claude Code's last mark follows ours. With a login it
 * would choose an hour, whose writes cost more, so all marks of such a call get five minutes.
 */
const SHORT_LIFETIME = { FORCE_PROMPT_CACHING_5M: "1", CLAUDE_CODE_PROMPT_CACHE_TTL: "5m" };

/** How the prompt goes in. The cache keeps only whole blocks, so the shared start is one, with a mark of its own. */
export function inputFor({ prompt, sharedLength }: VendorRequest): {
  args: string[];
  env: Record<string, string>;
  stdin: string;
} {
  const own = prompt.slice(sharedLength);
  if (!sharedLength || own.trim() === "") return { args: [], env: {}, stdin: prompt };
  const content = [
    { type: "text", text: prompt.slice(0, sharedLength), cache_control: { type: "ephemeral" } },
    { type: "text", text: own },
  ];
  const stdin = `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`;
  return { args: ["--input-format", "stream-json"], env: SHORT_LIFETIME, stdin };
}

/** A gateway, or a Claude Code that uses all four marks itself, may refuse ours. The call is then made without it. */
export function withCaching(vendor: Vendor): Vendor {
  return {
    ...vendor,
    caches: true,
    async run(request, context) {
      const first = await vendor.run(request, context);
      if (!request.sharedLength || !refusesMarks(first) || context.signal.aborted) return first;
      const second = await vendor.run({ ...request, sharedLength: undefined }, context);
      return { ...second, usage: addUsage(first.usage, second.usage) };
    },
  };
}

function refusesMarks(result: VendorResult): boolean {
  return "failure" in result && /cache[_ ]?(control|point)/i.test(`${result.failure.message} ${result.failure.tail}`);
}

function addUsage(first: Partial<CallUsage> = {}, second: Partial<CallUsage> = {}): Partial<CallUsage> {
  const sum = (field: keyof CallUsage): number => (first[field] ?? 0) + (second[field] ?? 0);
  return {
    fresh_input_tokens: sum("fresh_input_tokens"),
    cached_input_tokens: sum("cached_input_tokens"),
    cache_write_tokens: sum("cache_write_tokens"),
    output_tokens: sum("output_tokens"),
    usd: typeof second.usd === "number" ? sum("usd") : undefined,
  };
}
