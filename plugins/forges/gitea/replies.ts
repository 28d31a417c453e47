// The parts of Gitea's answers that more than one module reads.
import type { ForgeContext, RawComment, Rest } from "larch/plugin";
import * as v from "valibot";

export const Prose = v.nullish(v.string(), "");
const Allowed = v.nullish(v.boolean(), false);

/** A deleted account is "Ghost", whose name nobody can register. */
export const Author = v.pipe(
  v.nullish(v.object({ login: v.string() }), { login: "Ghost" }),
  v.transform((user) => user.login),
);

/** Go writes a list that was never added to as null. */
export function listOf<Item>(item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Item[]> {
  return v.nullable(v.array(item), []);
}

export const RepositoryReply = v.object({
  full_name: v.string(),
  html_url: Prose,
  default_branch: v.string(),
  parent: v.nullish(v.object({ full_name: v.string() })),
  clone_url: Prose,
  ssh_url: Prose,
  has_actions: Allowed,
  allow_squash_merge: Allowed,
  allow_merge_commits: Allowed,
  allow_rebase: Allowed,
  allow_rebase_explicit: Allowed,
  allow_fast_forward_only_merge: Allowed,
  permissions: v.nullish(v.object({ push: v.boolean() })),
});

export type RepositoryReply = v.InferOutput<typeof RepositoryReply>;

/** One repository on the server. */
export interface Place {
  context: ForgeContext;
  api: Rest;
  repo: Rest;
  slug: string;
  repository(): Promise<RepositoryReply>;
  isForgejo(): Promise<boolean>;
}

export const CommentReply = v.object({
  id: v.number(),
  html_url: Prose,
  user: Author,
  original_author: Prose,
  body: Prose,
  created_at: Prose,
  updated_at: Prose,
});

/** No login holds this, so what was migrated is nobody's here. */
export const MIGRATED = " (migrated)";

/** What was migrated from another forge stands under the account that migrated it, whoever wrote it. */
export function authorOf({ user, original_author }: { user: string; original_author: string }): string {
  return original_author ? original_author + MIGRATED : user;
}

export function toComment(reply: v.InferOutput<typeof CommentReply>): RawComment {
  const { id, html_url: url, body, created_at: createdAt, updated_at: updatedAt } = reply;
  return { id, url, author: authorOf(reply), body, createdAt, updatedAt };
}
