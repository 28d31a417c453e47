import { type BranchRules, ifOffered, type MergeMethod, type RepositoryInfo } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";
import { Prose } from "./replies.ts";

const METHODS: MergeMethod[] = ["squash", "merge", "rebase"];

/** GitHub leaves these out for a token without write access. */
const Allowed = v.nullish(v.boolean(), true);

const RepositoryReply = v.object({
  full_name: v.string(),
  html_url: Prose,
  default_branch: v.string(),
  parent: v.nullish(v.object({ full_name: v.string() })),
  clone_url: Prose,
  ssh_url: Prose,
  allow_squash_merge: Allowed,
  allow_merge_commit: Allowed,
  allow_rebase_merge: Allowed,
  permissions: v.nullish(v.object({ push: v.boolean(), pull: v.optional(v.boolean()) })),
});

const Branch = v.object({
  protected: v.boolean(),
  protection: v.nullish(
    v.object({
      required_status_checks: v.nullish(
        v.object({ enforcement_level: Prose, contexts: v.optional(v.array(v.string()), []) }),
      ),
    }),
  ),
});

const Rule = v.object({
  type: v.string(),
  parameters: v.optional(
    v.object({
      required_status_checks: v.optional(v.array(v.object({ context: v.string() })), []),
      allowed_merge_methods: v.optional(v.array(v.string()), METHODS),
    }),
    {},
  ),
});

export async function readInfo(client: Client): Promise<RepositoryInfo> {
  const reply = await client.ask("GET ", {}, RepositoryReply);
  const allowed = {
    squash: reply.allow_squash_merge,
    merge: reply.allow_merge_commit,
    rebase: reply.allow_rebase_merge,
  };
  return {
    slug: reply.full_name,
    url: reply.html_url,
    defaultBranch: reply.default_branch,
    parent: reply.parent?.full_name,
    cloneUrl: reply.clone_url,
    sshUrl: reply.ssh_url,
    mergeMethods: METHODS.filter((method) => allowed[method]),
    // An app's token is told false for everything, even for reading.
    canPush: reply.permissions?.pull === false ? undefined : reply.permissions?.push,
  };
}

/** Joins the repository's settings, the branch's classic protection and its rulesets. */
export async function readRules(client: Client, info: RepositoryInfo, branch: string): Promise<BranchRules> {
  const [classic, rules = []] = await Promise.all([
    ifOffered(client.ask("GET /branches/{branch}", { branch }, Branch)),
    ifOffered(client.list("GET /rules/branches/{branch}", { branch }, Rule)),
  ]);
  const has = (type: string): boolean => rules.some((rule) => rule.type === type);
  const required = classic?.protection?.required_status_checks;
  return {
    protected: Boolean(classic?.protected) || rules.length > 0,
    requiredChecks: [
      ...(required && required.enforcement_level !== "off" ? required.contexts : []),
      ...rules.flatMap((rule) => rule.parameters.required_status_checks.map(({ context }) => context)),
    ],
    mergeQueue: has("merge_queue"),
    mergeMethods: info.mergeMethods
      .filter((method) => rules.every((rule) => rule.parameters.allowed_merge_methods.includes(method)))
      .filter((method) => !(method === "merge" && has("required_linear_history"))),
  };
}
