import type { Dirs, Env } from "../base/dirs.ts";
import type { VendorSettings } from "../config/sections/agents.ts";
import type { Access, ConfinedResult, ConfinedSpec, Grants, Reads } from "../sandbox/types.ts";
import type { CallUsage } from "./usage.ts";

export interface Vendor {
  name: string;
  /** Whether it reports its work as it goes. Only then does the idle limit apply. */
  streams?: boolean;
  /**
   * Whether it caches a request's shared start, and emits its first event when the model begins to answer. Calls that
   * share a start then wait for that event of the first.
   */
  caches?: boolean;
  /** False where an agent that only reads gets no shell, so that it is not invited to run anything. */
  readersRun?: boolean;
  /** What its programs may read, unless the user chooses: `all` by default. */
  reads?: Reads;
  /** The most calls at once, where the user sets no `parallel`. */
  parallel?: number;
  /** Runs before a run's first call, so it must be quick unless `thorough` is set. It spends no tokens. */
  probe(context: ProbeContext): Probe | Promise<Probe>;
  /** Makes one call. It returns its failures; a throw counts as a crash. */
  run(request: VendorRequest, context: VendorContext): Promise<VendorResult>;
}

export interface ProbeContext {
  settings: VendorSettings;
  /** larch's own environment. A confined program gets only what `spawn` is told to pass. */
  env: Env;
  dirs: Dirs;
  /** Set by `larch doctor`, which also wants the version. */
  thorough: boolean;
}

export type Probe =
  | {
      status: "ready";
      /** Names the login or key that is billed, never its value. */
      payer: string;
      version?: string;
      /** For a small context: the longest prompt that leaves the model room to work. Large subjects are split to fit. */
      promptBytes?: number;
      /** The model that it will ask for, where that is known before a call. */
      model?: string;
    }
  | {
      status: "missing" | "logged_out";
      problem: string;
      hint: string;
      version?: string;
      /** The user has set it up in a way that larch cannot take over, so a run says that it goes without it. */
      declined?: boolean;
    };

export type Unready = Exclude<Probe, { status: "ready" }>;

export interface VendorRequest {
  role: string;
  access: Access;
  /** The worktree or snapshot. */
  cwd: string;
  prompt: string;
  /** How many characters at the start of `prompt` other calls send too, for a vendor that can cache them. */
  sharedLength?: number;
  /** The JSON Schema of the reply, in the strict form that OpenAI accepts. */
  schema: Record<string, unknown>;
  model?: string;
  effort?: string;
  /** Whether the user allows the vendor's own web search for this call. */
  web: boolean;
  /** Whatever the calling skill passed as `options`, for vendors that know them. */
  options: Record<string, unknown>;
}

export interface VendorContext extends Omit<ProbeContext, "thorough"> {
  /** A folder of this call's own, writable in the sandbox and removed afterwards. */
  scratch: string;
  /** Fires when the call must end. `spawn` obeys it by itself. */
  signal: AbortSignal;
  /** False under `--no-sandbox`. */
  confined?: boolean;
  /** Whether larch would take this text as the reply, for a vendor that can cheaply ask its model again. */
  accepts?(text: string): boolean;
  /** Always sandboxed. The user's grants for this vendor are added to `needs`. */
  spawn(spec: ConfinedSpec, needs?: Grants & { hide?: string[] }): Promise<ConfinedResult>;
  emit(event: VendorEvent): void;
}

export type VendorEvent =
  /** The idle limit rests from the start of a tool call to its end. */
  | { type: "tool_start"; id: string; tool: string; detail: string }
  | { type: "tool_end"; id: string }
  | { type: "text"; text: string }
  /** A sign of life with nothing to log, as while a model thinks. */
  | { type: "alive" };

export interface VendorFailure {
  /** `rate_limit`, `crash` and `empty` are tried again; after the others the next vendor takes over at once. */
  kind: "auth" | "quota" | "rate_limit" | "timeout" | "crash" | "empty" | "rejected";
  message: string;
  /** When the vendor says that its limit resets, in milliseconds since 1970. */
  resetsAt?: number;
  /** The end of the program's output. */
  tail?: string;
}

/** `text` is a reply that larch still has to find the JSON in. */
export type VendorResult = ({ reply: unknown } | { text: string } | { failure: VendorFailure }) & {
  /** Without `usd`, larch prices the tokens from its table. Without `usage`, the cost is unknown. */
  usage?: Partial<CallUsage>;
  /** The model that answered, for the price table. */
  model?: string;
  /** Facts that the vendor's code gathered, passed on to the skill. They are journaled, so they must be JSON. */
  facts?: Record<string, unknown>;
};
