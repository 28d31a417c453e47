import * as v from "valibot";
import { LimitsSection, PriceSection, Roles, VendorSection } from "./sections/agents.ts";
import { AskSection } from "./sections/ask.ts";
import { CacheSection } from "./sections/cache.ts";
import { CommitSection } from "./sections/commit.ts";
import { ForgeHost, ForgeSection } from "./sections/forges.ts";
import { GitHubSection } from "./sections/github.ts";
import { MemorySection } from "./sections/memory.ts";
import { MergeSection } from "./sections/merge.ts";
import { QueueSection } from "./sections/queue.ts";
import { ResearchSection } from "./sections/research.ts";
import { SandboxSection } from "./sections/sandbox.ts";
import { listOf, Positive, Switch, Text, Texts } from "./values.ts";

/** valibot's record would take a list for a table. */
const tableOf = <Value>(value: v.GenericSchema<unknown, Value>): v.GenericSchema<unknown, Record<string, Value>> =>
  v.pipe(
    v.unknown(),
    v.check((given) => !Array.isArray(given), "must be a table"),
    v.record(v.string(), value),
  );

const Version = v.optional(
  v.pipe(v.number("must be a number"), v.value(1, "is a format that this larch does not know; run `larch upgrade`")),
  1,
);

const RepositoryTables = v.strictObject({
  sandbox: v.optional(SandboxSection, {}),
  commit: v.optional(CommitSection, {}),
});

export const UserFile = v.strictObject({
  version: Version,
  budget: v.optional(Positive),
  notify: v.optional(v.union([Text, v.array(Text)], "must be a command, or a list of a program and its arguments")),
  run_logs: v.optional(Switch, false),
  aliases: v.optional(v.record(v.string(), Text), {}),
  roles: v.optional(Roles, {}),
  vendors: v.optional(v.record(v.string(), VendorSection), {}),
  prices: v.optional(v.record(v.string(), PriceSection), {}),
  limits: v.optional(LimitsSection, {}),
  sandbox: v.optional(SandboxSection, {}),
  commit: v.optional(CommitSection, {}),
  repos: v.optional(v.record(v.string(), RepositoryTables), {}),
  ask: v.optional(AskSection),
  forges: v.optional(v.record(ForgeHost, ForgeSection), {}),
  github: v.optional(GitHubSection, {}),
  merge: v.optional(MergeSection),
  cache: v.optional(CacheSection, {}),
  memory: v.optional(MemorySection, {}),
  research: v.optional(ResearchSection, {}),
  queue: v.optional(QueueSection, {}),
  /** Each plugin checks its own table, with `pluginSettings`. */
  plugins: v.optional(tableOf(tableOf(v.unknown())), {}),
});

/** The repository is untrusted: no key here loosens the sandbox, names a vendor's program or spends money. */
export const RepositoryFile = v.strictObject({
  version: Version,
  setup: v.optional(v.string("must be a command in quotes")),
  checks: v.optional(listOf(Text)),
  protected: Texts,
  allow_files: v.optional(listOf(Text)),
  merge: v.optional(MergeSection),
  dry_run: v.optional(v.record(v.string(), listOf(v.string())), {}),
  ask: v.optional(AskSection),
});

export type RepositoryConfig = v.InferOutput<typeof RepositoryFile>;

/** Both layers as one. Paths in `sandbox` and `vendors` are absolute, and `sandbox` and `commit` include this repository's. */
export type Config = Omit<v.InferOutput<typeof UserFile>, "repos"> & {
  /** The repository's `larch.toml`, as it was when the run began. Its `[ask]` is not yet confined to its folder. */
  repository: RepositoryConfig;
  /** The folder that `larch.toml` belongs to: the checkout's root or, outside git, the working directory. */
  folder: string;
};
