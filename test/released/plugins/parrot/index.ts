// A vendor that knows the released reply keys, and no others.
import {
  classifyFailure,
  defineVendor,
  type Finding,
  failureOfProcess,
  resultOfText,
  type VendorRequest,
} from "larch/plugin";

const FINDING: Finding = {
  title: "The value is wrong",
  body: "Callers expect another value.",
  file: "src/app.js",
  line: 1,
  quote: "export const a",
  severity: "major",
  focus: "correctness",
  scope: "in",
};

const WRITTEN = {
  status: "complete",
  summary: "Raised the value.",
  commit_message: "Raise the value",
  questions: [],
  out_of_scope: [],
  decisions: [],
};

function replyTo({ role, prompt }: VendorRequest): object | undefined {
  const ids = [...new Set(prompt.match(/\bF\d+\b/g))];
  return {
    coder: WRITTEN,
    reviewer: { findings: [FINDING] },
    voter: { votes: ids.map((id) => ({ id, vote: "yes", severity: "major", reason: "Read the code." })) },
    reader: { answer: prompt },
  }[role];
}

export default defineVendor({
  name: "parrot",
  streams: true,
  probe: ({ settings, thorough }) => ({ status: "ready", payer: settings.name, version: thorough ? "1" : undefined }),

  async run(request, { spawn, emit, signal, settings }) {
    signal.throwIfAborted();
    if (request.access === "write") {
      emit({ type: "tool_start", id: "1", tool: "sh", detail: "write" });
      const wrote = await spawn(
        { argv: ["sh", "-c", "cat > src/app.js"], stdin: "export const a = 2;\n" },
        { hosts: [] },
      );
      emit({ type: "tool_end", id: "1" });
      if (wrote.status !== 0) return { failure: failureOfProcess(wrote) };
    }
    const reply = replyTo(request);
    if (!reply) return { failure: classifyFailure(`No script for ${request.role}.`, "rejected") };
    const bill = { usage: { usd: 0.01, output_tokens: 1 }, model: settings.model, facts: { options: request.options } };
    return request.role === "reader" ? { ...resultOfText(JSON.stringify(reply)), ...bill } : { reply, ...bill };
  },
});
