import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { parseJson } from "larch/plugin";
import * as v from "valibot";

const Message = v.looseObject({
  jsonrpc: v.literal("2.0"),
  id: v.nullish(v.union([v.string(), v.number()])),
  method: v.optional(v.string()),
  params: v.optional(v.unknown()),
});

/** Joins the SDK to a program's stdin and to the lines of its stdout. */
export interface Channel {
  stream: Stream;
  stdin: ReadableStream<Uint8Array>;
  add(line: string): void;
  /** Ends the program's input, which tells it to exit. */
  hangUp(): void;
  /** The program is gone, so whatever still waits for an answer fails. */
  close(): void;
}

/** `onUpdate` is called at once, so that each update is counted before the answer that follows it. */
export function openChannel(onUpdate: (params: unknown) => void): Channel {
  const input = pushable<Uint8Array>();
  const output = pushable<AnyMessage>();
  const asked = new Set<unknown>();
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      if ("method" in message && "id" in message) asked.add(message.id);
      input.push(Buffer.from(`${JSON.stringify(message)}\n`));
    },
  });
  return {
    stream: { readable: output.stream, writable },
    stdin: input.stream,
    add(line) {
      const message = parseJson(Message, line);
      if (!message) return;
      if (message.method === "session/update") onUpdate(message.params);
      // The SDK would complain of anything else on larch's own stderr.
      else if (message.method ? message.id != null : asked.delete(message.id)) output.push(message as AnyMessage);
    },
    hangUp: input.end,
    close: output.end,
  };
}

function pushable<Item>(): { stream: ReadableStream<Item>; push(item: Item): void; end(): void } {
  let open: ReadableStreamDefaultController<Item> | undefined;
  const stream = new ReadableStream<Item>({
    start(controller) {
      open = controller;
    },
    cancel() {
      open = undefined;
    },
  });
  return {
    stream,
    push: (item) => open?.enqueue(item),
    end() {
      open?.close();
      open = undefined;
    },
  };
}
