import { changedPaths, mergeBase } from "larch/internal";
import type { BranchRules, Check, Config } from "larch/plugin";
import type { Shipment } from "./shipment.ts";
import { startsOn } from "./workflows.ts";

const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;

/** The signs that checks will come. With none, the repository has no CI for this change. */
export interface Expectation {
  required: string[];
  /** Whether a workflow should start. */
  workflow: boolean;
  /** Whether some check should come, as where a service other than GitHub Actions has checked the base. */
  service: boolean;
  /** The base's checks. Some run on no pull request, so they are given only a short time to appear. */
  usual: string[];
}

export const NO_CI: Expectation = { required: [], workflow: false, service: false, usual: [] };

export type CiState =
  | { status: "green" | "none" }
  | { status: "waiting" | "absent" | "overdue" | "held"; names: string[] }
  | { status: "red"; failed: Check[] };

/** What a commit's checks come to, `seconds` after larch began to wait for them. */
export function assess(checks: Check[], expected: Expectation, seconds: number, settings: Config["github"]): CiState {
  const inState = (state: Check["state"]): Check[] => checks.filter((check) => check.state === state);
  const names = (state: Check["state"]): string[] => inState(state).map(({ name }) => name);
  if (names("pending").length > 0) {
    return { status: seconds < settings.ci_finish_seconds ? "waiting" : "overdue", names: names("pending") };
  }
  if (names("failed").length > 0) return { status: "red", failed: inState("failed") };
  if (names("held").length > 0) return { status: "held", names: names("held") };
  const isAbsent = (name: string): boolean => !checks.some((check) => check.name === name);
  const missing = expected.required.filter(isAbsent);
  const isOtherService = ({ kind, app }: Check): boolean => kind === "status" || (kind === "check" && Boolean(app));
  if (expected.workflow && checks.every(isOtherService)) missing.push("GitHub Actions");
  if (expected.service && checks.length === 0) missing.push("the repository's usual checks");
  if (missing.length > 0) return { status: seconds < settings.ci_start_seconds ? "waiting" : "absent", names: missing };
  const late = checks.length === 0 ? ["a first check"] : expected.usual.filter(isAbsent);
  if (late.length > 0 && seconds < settings.no_ci_seconds) return { status: "waiting", names: late };
  return { status: checks.length > 0 ? "green" : "none" };
}

export async function expectCi(shipment: Shipment, rules: BranchRules, baseTip: string): Promise<Expectation> {
  const { repository, tree, target, home, branch, base } = shipment;
  const [known, onBase, files, paths] = await Promise.all([
    target.checks.workflows(),
    target.checks.on(baseTip),
    repository.git(["ls-tree", "-z", "--name-only", tree.head, ".github/workflows/"]),
    mergeBase(repository, tree.head, baseTip).then((fork) => changedPaths(repository, fork, tree.head)),
  ]);
  const occasion = { branch, base, paths, forked: home !== target };
  const present = files.split("\0").filter((path) => WORKFLOW.test(path));
  const switchedOn = present.filter((path) => known?.find((workflow) => workflow.path === path)?.active !== false);
  const texts = await Promise.all(switchedOn.map((path) => repository.readFile(tree.head, path)));
  // With no file to tell by, GitHub's word that a workflow is active stands.
  const isListed = present.length === 0 && known?.some(({ path, active }) => active && WORKFLOW.test(path));
  const starts = isListed || texts.some((text) => startsOn(text ?? "", occasion));
  return {
    required: rules.requiredChecks,
    workflow: starts && known !== undefined,
    // Where Actions may not exist, as on a mirror, a workflow file only shows that there is some CI.
    service: (starts && !known) || onBase.some(({ kind }) => kind === "status" || kind === "check"),
    usual: onBase.map(({ name }) => name),
  };
}
