import { RequestError } from "@agentclientprotocol/sdk";
import { classifyFailure, type Launch, MAX_REPLY_BYTES } from "larch/internal";
import {
  type ConfinedResult,
  excerpt,
  failureOfProcess,
  renderPrompt,
  resultOfText,
  type VendorContext,
  type VendorFailure,
  type VendorRequest,
} from "larch/plugin";
import { ValiError } from "valibot";
import { openChannel } from "./channel.ts";
import { followProgress } from "./progress.ts";
import taskPrompt from "./prompts/task.md" with { type: "text" };
import { type Ending, holdSession, type Turn, Unsupported } from "./session.ts";
import { tokensOf } from "./usage.ts";

const AUTH_REQUIRED = -32000;

const STOPS: Record<string, VendorFailure> = {
  refusal: { kind: "rejected", message: "The model refused the task." },
  max_tokens: { kind: "rejected", message: "It reached the model's limit of tokens." },
  max_turn_requests: { kind: "rejected", message: "It reached its own limit of requests, or went in circles." },
  cancelled: { kind: "crash", message: "It cancelled the call by itself." },
};

/** The half of a launch that is the same for every agent: what larch says to it, and what its answers amount to. */
export function startDialogue(
  { cwd, prompt, schema, model }: VendorRequest,
  { emit }: Pick<VendorContext, "emit">,
  choices: Pick<Turn, "model" | "effort"> = {},
): Pick<Launch, "stdin" | "dialogue" | "transcript"> {
  const progress = followProgress(emit);
  const channel = openChannel(progress.add);
  // The heading also keeps a task that begins with a slash from being taken for a command of the agent's.
  const text = renderPrompt(taskPrompt, { prompt, schema: JSON.stringify(schema) });
  let isOver = false;
  const session = holdSession(channel.stream, { cwd, text, ...choices }, progress)
    .then(
      (ending) => ({ ending, message: progress.endMessage() }),
      (error: unknown) => ({ error }),
    )
    .finally(() => {
      isOver = true;
      channel.hangUp();
    });
  return {
    stdin: "",
    dialogue: channel.stdin,
    transcript: {
      add: channel.add,
      isComplete: () => isOver,
      async result(process) {
        channel.close();
        const outcome = await session;
        const counts = "ending" in outcome ? outcome.ending.usage : undefined;
        const usage = {
          ...(counts ? tokensOf(counts) : progress.tokens),
          usd: progress.usd ?? (progress.hasWorked ? null : undefined),
        };
        if ("error" in outcome) return { failure: failureOfError(outcome.error, process), usage };
        const { ending, message } = outcome;
        if (progress.error) return { failure: classifyFailure(progress.error.replace(/\s+/g, " ")), usage };
        // The tokens of several models have no one price.
        const [only, other] = ending.models ?? [model ?? ending.usualModel];
        return { ...resultOfEnding(ending, message), usage, model: other ? undefined : only };
      },
    },
  };
}

function resultOfEnding({ stopReason }: Ending, message?: string): { text: string } | { failure: VendorFailure } {
  if (stopReason !== "end_turn") {
    const unknown = { kind: "crash", message: `It stopped for the reason "${excerpt(stopReason, 60)}".` } as const;
    return { failure: Object.hasOwn(STOPS, stopReason) ? (STOPS[stopReason] ?? unknown) : unknown };
  }
  if (message !== undefined) return resultOfText(message);
  return { failure: { kind: "rejected", message: `Its reply is larger than the limit of ${MAX_REPLY_BYTES} bytes.` } };
}

function failureOfError(error: unknown, process: ConfinedResult): VendorFailure {
  if (error instanceof Unsupported) return { kind: "rejected", message: excerpt(error.message, 300) };
  if (error instanceof ValiError) {
    return { kind: "rejected", message: `Its answer does not follow the protocol: ${excerpt(error.message, 200)}` };
  }
  const { tail, ...ofProcess } = failureOfProcess(process);
  if (!(error instanceof RequestError)) return { ...ofProcess, tail };
  // Agents put the model server's status in the code, and its words in the message or the data.
  const status = error.code >= 400 && error.code < 600 ? ` (status ${error.code})` : "";
  const words = `${error.message}${status} ${error.data === undefined ? "" : JSON.stringify(error.data)}`;
  const otherwise = error.code === AUTH_REQUIRED ? "auth" : /ContextOverflow/.test(words) ? "rejected" : "crash";
  return { ...classifyFailure(words.replace(/\s+/g, " "), otherwise), tail };
}
