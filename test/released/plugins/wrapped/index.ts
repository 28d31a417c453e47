// A vendor around a program that prints one event a line.
import { accountInEnv, cliVendor, defineVendor, failureOfProcess, parseJson } from "larch/plugin";
import * as v from "valibot";

const Event = v.object({ answer: v.string() });

export default defineVendor(
  cliVendor({
    name: "wrapped",
    programs: ["sh"],
    installHint: "Install a shell.",
    hosts: [],
    variables: ["WRAPPED_KEY"],
    loginCommand: "export WRAPPED_KEY=KEY",
    accounts: async ({ env }) => ({ key: accountInEnv(env, ["WRAPPED_KEY"]) }),

    async launch({ prompt }) {
      let reply: v.InferOutput<typeof Event> | undefined;
      return {
        args: ["-c", "cat"],
        env: {},
        stdin: `${JSON.stringify({ answer: prompt.toUpperCase() })}\n`,
        transcript: {
          add(line) {
            reply ??= parseJson(Event, line);
          },
          isComplete: () => reply !== undefined,
          result: (process) => (reply ? { reply } : { failure: failureOfProcess(process) }),
        },
      };
    },
  }),
);
