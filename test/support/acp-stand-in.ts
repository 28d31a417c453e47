// An agent of the Agent Client Protocol that plays a script. It appends all that it hears to `heard.jsonl`.
import { appendFileSync } from "node:fs";

const script = await Bun.file(Bun.argv[2]).json();
const send = (message: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const usual = { initialize: { result: { protocolVersion: 1 } }, "session/new": { result: { sessionId: "one" } } };
const waiting = new Map<string, (value?: unknown) => void>();

async function play(id: number) {
  for (const [index, step] of (script.steps ?? []).entries()) {
    if ("print" in step) console.log(step.print);
    if (step.update) send({ method: "session/update", params: { sessionId: "one", update: step.update } });
    if (step.ask) {
      send({ id: `ask-${index}`, method: step.ask, params: { sessionId: "one", ...step.params } });
      await new Promise((answered) => waiting.set(`ask-${index}`, answered));
    }
    if (step.exit) process.exit(console.error(step.stderr) ?? step.exit);
  }
  send({ id, ...(script.ending ?? { result: { stopReason: "end_turn" } }) });
}

for await (const line of console) {
  if (!line) continue;
  if (script.listens) appendFileSync("heard.jsonl", `${line}\n`);
  const { id, method } = JSON.parse(line);
  if (!method) waiting.get(id)?.();
  else if (method === "session/prompt") void play(id);
  else send({ id, ...(script[method] ?? usual[method] ?? { result: {} }) });
}
if (script.lingers) await Bun.sleep(600_000);
