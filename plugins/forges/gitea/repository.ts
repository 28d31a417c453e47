import { type BranchRules, type MergeMethod, type RepositoryInfo, type Rest, unlessStatus } from "larch/plugin";
import * as v from "valibot";
import { listOf, RepositoryReply } from "./replies.ts";

const Branch = v.object({
  protected: v.boolean(),
  required_approvals: v.nullish(v.number(), 0),
  enable_status_check: v.nullish(v.boolean(), false),
  status_check_contexts: v.optional(listOf(v.string()), []),
});

export function readRepository(repo: Rest): Promise<RepositoryReply> {
  return repo.ask("GET ", {}, RepositoryReply);
}

export function toInfo(reply: RepositoryReply): RepositoryInfo {
  const methods: MergeMethod[] = ["squash", "merge", "rebase"];
  return {
    slug: reply.full_name,
    url: reply.html_url,
    defaultBranch: reply.default_branch,
    parent: reply.parent?.full_name,
    cloneUrl: reply.clone_url,
    sshUrl: reply.ssh_url,
    mergeMethods: methods.filter((method) => styleOf(method, reply)),
    canPush: reply.permissions?.push,
  };
}

/** Gitea's name for the method, or for the nearest one that the repository allows. */
export function styleOf(method: MergeMethod, reply: RepositoryReply): string | undefined {
  const styles: Record<MergeMethod, Record<string, boolean>> = {
    squash: { squash: reply.allow_squash_merge },
    merge: { merge: reply.allow_merge_commits, "rebase-merge": reply.allow_rebase_explicit },
    rebase: { rebase: reply.allow_rebase, "fast-forward-only": reply.allow_fast_forward_only_merge },
  };
  return Object.entries(styles[method]).find(([, isAllowed]) => isAllowed)?.[0];
}

/** Only an administrator may read the whole protection. The branch tells anyone this much of it. */
export function readBranch(repo: Rest, branch: string): Promise<v.InferOutput<typeof Branch> | undefined> {
  return unlessStatus([404], repo.ask("GET /branches/{branch}", { branch }, Branch));
}

export async function readRules(repo: Rest, name: string, { mergeMethods }: RepositoryInfo): Promise<BranchRules> {
  const branch = await readBranch(repo, name);
  const contexts = branch?.status_check_contexts ?? [];
  // With the check switched on and no name given, each status that is there must pass.
  const required = branch?.enable_status_check ? (contexts.length > 0 ? contexts : ["*"]) : [];
  const isPattern = (context: string): boolean => /[*?[{\\]/.test(context);
  return {
    protected: branch?.protected ?? false,
    requiredChecks: required.filter((context) => !isPattern(context)),
    requiredPatterns: required.filter(isPattern),
    mergeQueue: false,
    mergeMethods,
  };
}
