import { join } from "node:path";
import type { World } from "../world.ts";

export const ACCOUNT = "larch-user";

const LINKS = [
  "avatar",
  "events",
  "followers",
  "following",
  "gists",
  "html",
  "organizations",
  "received_events",
  "repos",
  "starred",
  "subscriptions",
];
/** A whole user, for the places where the description leaves a choice of shapes. */
export const BOT = {
  ...Object.fromEntries([...LINKS.map((link) => `${link}_url`), "url"].map((key) => [key, "https://example.com/"])),
  ...{ login: "github-actions[bot]", id: 1, node_id: "", gravatar_id: null, site_admin: false, type: "Bot" },
};

export type CheckSpec = {
  name: string;
  /** A conclusion, such as `success` or `failure`, or `pending`, or `waiting` for an approval. */
  result: string;
  log?: string;
  /** A commit status, not a job of GitHub Actions. */
  status?: boolean;
  /** Another app than GitHub Actions. */
  app?: string;
  /** The run of a workflow that it belongs to. */
  run?: number;
};

/** `polls` counts the earlier looks at this commit's checks, and `reruns` the jobs started again on it. */
export type Ci = (commit: { sha: string; polls: number; reruns: number; read(path: string): string }) => CheckSpec[];

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function must<Value>(value: Value | undefined): Value {
  if (!value) throw new HttpError(404, "Not Found");
  return value;
}

/** One repository. Tests read and change its fields directly. */
export function createRepository(world: World, slug: string, nextId: () => number) {
  const bare = join(world.dir, "github", `${slug}.git`);
  world.git("init", "-q", "--bare", "-b", "main", bare);
  const tryGit = (...args: string[]) => {
    const { success, stdout } = Bun.spawnSync(["git", "--git-dir", bare, ...args], { env: world.env });
    return success ? stdout.toString().trim() : undefined;
  };
  const now = () => new Date().toISOString();

  const repository = {
    slug,
    bare,
    nextId,
    parent: undefined,
    /** Pull requests too, as on GitHub: those have `pull`. */
    issues: [],
    comments: [],
    reviews: [],
    reviewComments: [],
    labels: ["bug", "enhancement"],
    /** Anyone else may only read. */
    permissions: { [ACCOUNT]: "admin", maintainer: "write" } as Record<string, string>,
    /** Laid over the answer to `GET /repos/OWNER/NAME`. */
    settings: {} as Record<string, unknown>,
    /** The rules of every branch, as GitHub's API gives them. */
    rules: [],
    workflows: [] as string[],
    /** Whether each commit has a workflow run that holds its jobs. */
    hasRuns: false,
    /** Whether a check that is not required has yet to pass. */
    isUnstable: false,
    ci: (() => [{ name: "test", result: "success" }]) as Ci,
    commits: new Map<string, { polls: number; reruns: number }>(),
    jobs: new Map<number, CheckSpec & { sha: string }>(),
    /** Asked at each look at a queued pull request. */
    queue: (() => "merge") as (pull) => "merge" | "drop" | "wait",

    tryGit,
    git: (...args: string[]) => must(tryGit(...args)?.concat("\n")).trimEnd(),
    tip: (branch: string) => tryGit("rev-parse", "--verify", "-q", `refs/heads/${branch}`),
    pulls: () => repository.issues.filter((issue) => issue.pull),
    issue: (number: number | string) => must(repository.issues[Number(number) - 1]),
    touch: (number: number) => void Object.assign(repository.issues[number - 1] ?? {}, { updated_at: now() }),
    commentsOn: (number: number) => repository.comments.filter((comment) => comment.issue === number),

    /** `blockedBy` holds issues that this function gave. */
    addIssue(fields = {}) {
      const number = repository.issues.length + 1;
      const usual = {
        title: `Issue ${number}`,
        body: "",
        state: "open",
        labels: [],
        author: "maintainer",
        blockedBy: [],
        /** The entries of its timeline, and the edits of its body. */
        events: [],
        edits: [],
      };
      const issue = { id: nextId(), slug, number, ...usual, created_at: now(), updated_at: now(), ...fields };
      repository.issues.push(issue);
      return issue;
    },
    addComment(issue: number, body: string, author = "maintainer") {
      const comment = { id: nextId(), issue, body, author, created_at: now(), updated_at: now() };
      comment.updated_at = comment.created_at;
      repository.touch(issue);
      repository.comments.push(comment);
      return comment;
    },
    /** `pull`, `path`, `line`, `body`, and perhaps `author`, `in_reply_to_id` and `resolved`. */
    addReviewComment(fields) {
      const comment = { id: nextId(), author: "maintainer", updated_at: now(), ...fields };
      repository.touch(fields.pull);
      repository.reviewComments.push(comment);
      return comment;
    },
    /** Someone else's commit on a branch, which starts from `main` where it is new. */
    commit(branch: string, files: Record<string, string>, message = "A commit by someone else") {
      const parent = repository.tip(branch) ?? repository.tip("main");
      const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
      const changes = Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
      const stream = `commit refs/heads/${branch}\ncommitter Other <other@example.com> now\n${data(message)}from ${parent}\n${changes.join("")}`;
      const argv = ["git", "--git-dir", bare, "fast-import", "--quiet", "--date-format=now"];
      const { success, stderr } = Bun.spawnSync(argv, { env: world.env, stdin: Buffer.from(stream) });
      if (!success) throw new Error(stderr.toString());
      return repository.tip(branch);
    },
  };
  return repository;
}

export type Repository = ReturnType<typeof createRepository>;

export type Context = {
  repo: Repository;
  repositories: Map<string, Repository>;
  url: string;
  params: Record<string, string>;
  query: Record<string, string>;
  body: Record<string, unknown>;
  /** The requested page of a list. */
  page<Item>(items: Item[]): Item[];
};

/** By method and path, under `/repos/{owner}/{repo}`. Each gives a status and a body. */
export type Routes = Record<string, (context: Context) => [number, unknown?]>;
