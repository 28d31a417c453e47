// Anthropic's prompt cache as its documentation describes it, with bytes for tokens and no expiry.
import { modelError } from "./model-server.ts";

const MAX_MARKS = 4;
const LOOK_BACK = 20;
const RATES = { read: 0.1, "5m": 1.25, "1h": 2 };

const asBlocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

/** Each prefix of a request that ends with a block, with the lifetime of its mark if it has one. */
function prefixesOf({ model, tools = [], system, messages }) {
  const blocks = [
    ...tools,
    // The API takes this line out before the model, and the cache, see it.
    ...asBlocks(system).filter(({ text }) => !text.startsWith("x-anthropic-billing-header")),
    ...messages.flatMap(({ role, content }) => asBlocks(content).map((block) => ({ ...block, role }))),
  ];
  let [key, bytes] = [model, 0];
  return blocks.map(({ cache_control: mark, ...block }) => {
    const text = JSON.stringify(block);
    key = Bun.CryptoHasher.hash("sha256", key + text, "hex");
    bytes += Buffer.byteLength(text);
    return { key, bytes, lifetime: mark && (mark.ttl ?? "5m") };
  });
}

export function createPromptCache(mostMarks = MAX_MARKS) {
  const entries = new Set<string>();
  const bill = { requests: 0, refused: 0, sent: 0, read: 0, billed: 0 };

  const refuse = (message: string) => {
    bill.refused++;
    return modelError(400, { type: "invalid_request_error", message });
  };

  /** Bills a request, or gives its refusal. Its entries can be read once `thinking` is over and the answer begins. */
  async function receive(body, thinking: () => Promise<unknown>): Promise<Response | undefined> {
    const prefixes = prefixesOf(body);
    const marks = prefixes.filter(({ lifetime }) => lifetime);
    if (marks.length > mostMarks)
      return refuse(`A maximum of ${mostMarks} blocks with cache_control may be provided. Found ${marks.length}.`);
    if (/5m.*1h/.test(marks.map(({ lifetime }) => lifetime).join()))
      return refuse("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.");

    const reachable = marks.flatMap((mark) => {
      const at = prefixes.indexOf(mark);
      return prefixes.slice(Math.max(0, at - LOOK_BACK), at + 1);
    });
    const read = Math.max(0, ...reachable.filter(({ key }) => entries.has(key)).map(({ bytes }) => bytes));
    let paidUpTo = read;
    bill.billed += RATES.read * read;
    for (const { bytes, lifetime } of marks.filter((mark) => mark.bytes > read)) {
      bill.billed += RATES[lifetime] * (bytes - paidUpTo);
      paidUpTo = bytes;
    }
    const sent = prefixes.at(-1).bytes;
    bill.billed += sent - paidUpTo;
    Object.assign(bill, { requests: bill.requests + 1, sent: bill.sent + sent, read: bill.read + read });
    await thinking();
    for (const { key } of marks) entries.add(key);
    return undefined;
  }
  return { bill, receive };
}
