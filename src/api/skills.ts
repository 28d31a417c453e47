import type { FiledIssue } from "../forge/types.ts";
import type { Result } from "../outcome/envelope.ts";
import type { PanelSize, ReviewFinding, ReviewOutcome } from "../panel/rules/types.ts";
import type { CheckReport } from "./checks.ts";
import type { Tree } from "./tree.ts";

/** What `run.skill` takes and gives for each built-in skill. docs/scripting.md has the results' further fields. */
export interface BuiltInSkills {
  review: {
    input: {
      /** Reviews it since `base`, or since it began, and commits fixes in it. Without one: the user's change. */
      tree?: Tree;
      base?: string;
      /** What the change is meant to do. */
      task?: string;
      /** The findings of an earlier review of this tree. The result holds them too. */
      earlier?: ReviewFinding[];
      panel?: PanelSize;
      prove?: boolean;
      fix?: boolean;
      rounds?: number;
    };
    output: ReviewOutcome;
  };
  implement: {
    input: { title: string; text: string; branch: string; panel?: PanelSize; rounds: number; coder?: string };
    output: { commit: string; summary: string; checks: CheckReport[]; findings: ReviewFinding[] };
  };
  design: {
    input: ({ issue: number } | { idea: string }) & {
      /** An absolute path for the plan. Nothing then goes to GitHub. */
      out?: string;
      panel?: PanelSize;
      "skip-approve"?: boolean;
    };
    output: { outcome: "designed" | "split" | "cancelled"; plan: string | null };
  };
  ship: {
    input: {
      /** A tree on a branch. */
      tree: Tree;
      base?: string;
      merge?: boolean;
      draft?: boolean;
      /** The pull request's text. Without it, the commits' messages are used. */
      account?: { title: string; summary: string; details: string; closes?: number };
    };
    output: { outcome: "opened" | "merged"; pull_request: string; branch: string; commit: string };
  };
  issue: {
    input: { drafts: { title: string; body: string }[]; label?: string[]; dedup?: boolean; "dry-run"?: boolean };
    output: {
      /** One for each draft. `number` and `url` are null where a dry run leaves no issue to name. */
      issues: (FiledIssue | (Omit<FiledIssue, "number" | "url" | "status"> & DryFiling))[];
    };
  };
  deps: {
    input: { label?: string[]; "dry-run"?: boolean };
    output: { outcome: "applied" | "unchanged" | "planned" | "cancelled" };
  };
  ask: {
    input: { question: string };
    output: { answer: string; evidence: { path: string; sha256: string; truncated: boolean }[] };
  };
  research: {
    input: { question: string; issue?: boolean; web?: boolean };
    output: {
      /** The report, in Markdown. */
      display: string;
      issue: Pick<FiledIssue, "number" | "url" | "status"> | null;
    };
  };
  consolidate: { input: { commit: string }; output: Result };
  dream: { input: { tokens: number; model?: boolean }; output: { outcome: "folded" | "none" } };
}

interface DryFiling {
  number: null;
  url: null;
  status: "planned" | "duplicate";
}

type Named = keyof BuiltInSkills;

/** A call with one type argument, such as `skill<Output>(…)`, can only mean the last form. `as` names the step. */
export interface RunSkill {
  /** Runs a built-in skill inside this run. `input` skips its `prepare`, and is laid over its arguments' defaults. */
  <Name extends Named, Input extends BuiltInSkills[Name]["input"], Output = BuiltInSkills[Name]["output"] & Result>(
    name: Name,
    input: Input,
    options?: { as?: string },
  ): Promise<Output>;
  /** @deprecated The input does not fit this skill: see `BuiltInSkills`. */
  <Name extends Named, Input extends object, Output = Result>(
    name: Name,
    input: Input,
    options?: { as?: string },
  ): Promise<Output>;
  /** Runs a plugin's skill inside this run. `input` skips its `prepare`, and is laid over its arguments' defaults. */
  <Output = Result>(name: string, input?: object, options?: { as?: string }): Promise<Output>;
}
