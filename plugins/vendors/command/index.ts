import { MAX_REPLY_BYTES } from "larch/internal";
import { defineVendor, failureOfProcess, findProgram, type Probe, type VendorSettings } from "larch/plugin";
import { readOutput } from "./output.ts";

export default defineVendor({
  name: "command",

  probe(context) {
    const program = findProgram(context);
    return program
      ? { status: "ready", payer: `the account that ${program.argv[0]} uses, if any` }
      : missing(context.settings);
  },

  async run({ role, access, cwd, prompt, schema }, context) {
    const program = findProgram(context);
    if (!program) return { failure: { kind: "rejected", message: missing(context.settings).problem } };
    const result = await context.spawn(
      {
        argv: program.argv,
        stdin: `${JSON.stringify({ role, access, cwd, prompt, schema })}\n`,
        keepBytes: MAX_REPLY_BYTES,
        isDone: (stdout) => readOutput(stdout()) !== undefined,
      },
      { read: program.read },
    );
    const output = readOutput(result.stdout);
    const failed = result.ended === "exited" && result.status !== 0;
    if (output) return failed ? { failure: failureOfProcess(result), usage: output.usage } : output;
    return { failure: failureOfProcess(result, result.stdout) };
  },
});

function missing({ name, argv }: VendorSettings): Exclude<Probe, { status: "ready" }> {
  return {
    status: "missing",
    problem: argv?.[0] ? `${argv[0]} is not a program that can be run.` : "It names no program.",
    hint: `Set argv = ["/absolute/path/to/program"] under [vendors.${name}] in config.toml.`,
  };
}
