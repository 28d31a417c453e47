import type { GitHub } from "../github.ts";
import type { Stage } from "../stage.ts";
import { changeIssue, changeLabel } from "./issues.ts";
import { headOf, merge } from "./merging.ts";

const approvalRule = (count: number) => ({
  type: "pull_request",
  parameters: {
    required_approving_review_count: count,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  },
});

export const checksRule = (checks: string[], strict = false) => ({
  type: "required_status_checks",
  parameters: {
    required_status_checks: checks.map((context) => ({ context })),
    strict_required_status_checks_policy: strict,
  },
});

/** The stand-in, driven as a real forge is. Its rules hold for every branch. */
export function stageOf(github: GitHub): Stage {
  const { slug, git, tip, requests, writes, intercept, fail, lack, loseReply, before, after } = github;
  const now = () => new Date().toISOString();
  const toIssue = ({ number, title, body, state, labels }) => ({ number, title, body, state, labels: [...labels] });
  const commentOf = (id: number) => github.comments.find((comment) => comment.id === id);
  const stage: Stage = {
    ...{ slug, git, tip, requests, writes, intercept, fail, lack, loseReply, before, after },
    setCi(ci) {
      github.ci = ci;
    },
    async protect(_, { checks = [], approvals, upToDate }) {
      github.rules = [checksRule(checks, upToDate), ...(approvals ? [approvalRule(approvals)] : [])];
    },
    commit: async (...args) => github.commit(...args),

    async addIssue({ labels = [], as = "maintainer", ...fields } = {}) {
      const { number } = github.addIssue({ ...fields, author: as });
      for (const label of labels) await stage.label(number, label);
      return number;
    },
    editIssue: async (number, changes, as = "maintainer") => changeIssue(github.issue(number), changes, as),
    label: async (number, name, as = "maintainer") => changeLabel(github, github.issue(number), "labeled", name, as),
    unlabel: async (number, name, as = "maintainer") =>
      changeLabel(github, github.issue(number), "unlabeled", name, as),
    block: async (number, blocker) => void github.issue(number).blockedBy.push(github.issue(blocker)),
    comment: async (...args) => github.addComment(...args).id,
    editComment: async (id, body) => void Object.assign(commentOf(id), { body, updated_at: now() }),

    addPull: async (fields) => github.addPull(fields).number,
    reviewComment: async (pull, comment, author = "maintainer") =>
      void github.addReviewComment({ pull, author, ...comment }),
    async approve(number) {
      github.reviews.push({
        id: github.nextId(),
        pull: number,
        author: "maintainer",
        body: "",
        event: "APPROVE",
        at: now(),
      });
      Object.assign(github.issue(number), { updated_at: now() }).pull.approved = true;
    },
    async merge(number) {
      headOf(github, github.issue(number));
      merge(github, github.issue(number));
    },

    issue: async (number) => toIssue(github.issue(number)),
    issues: async () => github.issues.filter(({ pull }) => !pull).map(toIssue),
    pulls: async () =>
      github.pulls().map(({ number, title, body, state, pull }) => {
        return { number, title, body, state: pull.merged ? "merged" : state, branch: pull.branch, base: pull.base };
      }),
    comments: async (number) => github.commentsOn(number).map(({ id, author, body }) => ({ id, author, body })),
    reviewComments: async (number) =>
      github.reviewComments
        .filter(({ pull }) => pull === number)
        .map(({ id, author, body, path, line }) => ({ id, author, body, path, line })),
    reactions: async (id) => commentOf(id).reactions ?? [],
  };
  return stage;
}
