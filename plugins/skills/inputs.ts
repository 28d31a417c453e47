// Makes tsc fail where a built-in skill stops taking the input that `run.skill` promises for it.
import type { BuiltInSkills, Run } from "larch/plugin";

interface Modules {
  review: typeof import("./review/index.ts");
  implement: typeof import("./implement/index.ts");
  design: typeof import("./design/index.ts");
  ship: typeof import("./ship/index.ts");
  issue: typeof import("./issue/index.ts");
  deps: typeof import("./deps/index.ts");
  ask: typeof import("./ask/index.ts");
  research: typeof import("./research/index.ts");
  consolidate: typeof import("./consolidate/index.ts");
  dream: typeof import("./dream/index.ts");
}

type Taken<Module> = Module extends { default: { run(run: Run, input: infer Input): unknown } } ? Input : never;

type Refused<Promised, Input> = Promised extends unknown
  ? {
      [Key in keyof Promised]-?: Required<Promised>[Key] extends Input[Key & keyof Input] ? never : Key;
    }[keyof Promised]
  : never;

type None<Keys extends never> = Keys;

export type RefusedKeys = None<
  { [Name in keyof BuiltInSkills]: Refused<BuiltInSkills[Name]["input"], Taken<Modules[Name]>> }[keyof BuiltInSkills]
>;
