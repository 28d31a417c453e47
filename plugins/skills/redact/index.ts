import { resolve } from "node:path";
import { MAX_REDACT_LENGTH, redactionFailed } from "larch/internal";
import { defineCommand, type Host, LarchError, messageOf, redact, usageError } from "larch/plugin";

export default defineCommand({
  name: "redact",
  description: "Print files, or standard input, with secrets and personal paths masked",
  args: {
    files: { type: "positional", multiple: true, required: false, description: "Files to read; - is standard input" },
  },

  async run(host, { files }) {
    if (files.length === 0 && process.stdin.isTTY) {
      throw usageError("There is nothing to redact.", "Name a file, or pipe text into `larch redact`.");
    }
    let original = "";
    for (const name of files.length > 0 ? files : ["-"]) {
      if (original && !original.endsWith("\n")) original += "\n";
      original += await read(host, name, MAX_REDACT_LENGTH - original.length);
    }
    const text = redact(original);
    // Written as it is, for a filter must not add a newline or drop a colour code.
    if (!host.json) await Bun.write(Bun.stdout, text);
    const changed = text !== original;
    return { outcome: "redacted", message: changed ? "Masked." : "Nothing to mask.", display: "", changed, text };
  },
});

async function read(host: Host, name: string, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of (name === "-" ? Bun.stdin : Bun.file(resolve(host.cwd, name))).stream()) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new LarchError("FILE_UNREADABLE", `Cannot read ${name}: ${messageOf(error)}.`, "Check the path.");
  }
  if (size > maxBytes) throw redactionFailed(`it is larger than the limit of ${MAX_REDACT_LENGTH} bytes`);
  const bytes = Buffer.concat(chunks);
  // In UTF-16 a key matches no pattern, and is still plain to read.
  if (bytes.includes(0)) throw redactionFailed(`${name === "-" ? "the input" : name} is binary or UTF-16, not UTF-8`);
  return bytes.toString();
}
