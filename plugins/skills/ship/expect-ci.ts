import { changedPaths, mergeBase } from "larch/internal";
import type { BranchRules } from "larch/plugin";
import type { Expectation } from "./ci.ts";
import type { Shipment } from "./shipment.ts";
import { startsOn } from "./workflows.ts";

export async function expectCi(shipment: Shipment, rules: BranchRules, baseTip: string): Promise<Expectation> {
  const { repository, tree, target, home, branch, base } = shipment;
  const [known, folders, onBase, paths] = await Promise.all([
    target.checks.workflows(),
    target.checks.workflowFolders(),
    target.checks.on(baseTip),
    mergeBase(repository, tree.head, baseTip).then((fork) => changedPaths(repository, fork, tree.head)),
  ]);
  const occasion = { branch, base, paths, forked: home !== target };
  const present = await workflowsIn(shipment, folders);
  const switchedOn = present.filter((path) => known?.find((workflow) => workflow.path === path)?.active !== false);
  const texts = await Promise.all(switchedOn.map((path) => repository.readFile(tree.head, path)));
  // With no file to tell by, the forge's word that a workflow is active stands.
  const isListed =
    present.length === 0 &&
    known?.some(({ path, active }) => active && folders.some((folder) => isWorkflow(path, folder)));
  const starts = isListed || texts.some((text) => startsOn(text ?? "", occasion));
  return {
    required: rules.requiredChecks,
    requiredPatterns: rules.requiredPatterns,
    workflow: starts && known !== undefined,
    // Where Actions may not exist, as on a mirror, a workflow file only shows that there is some CI.
    service: (starts && !known) || onBase.some(({ kind }) => kind === "status" || kind === "check"),
    usual: onBase.map(({ name }) => name),
  };
}

/** Those of the first folder that exists. */
async function workflowsIn({ repository, tree }: Shipment, folders: string[]): Promise<string[]> {
  for (const folder of folders) {
    const files = await repository.git(["ls-tree", "-z", "--name-only", tree.head, `${folder}/`]);
    if (files) return files.split("\0").filter((path) => isWorkflow(path, folder));
  }
  return [];
}

function isWorkflow(path: string, folder: string): boolean {
  return path.startsWith(`${folder}/`) && /^[^/]+\.ya?ml$/.test(path.slice(folder.length + 1));
}
