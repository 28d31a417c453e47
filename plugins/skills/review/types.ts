/** What is reviewed, pinned to commits. */
export interface Subject {
  base: string;
  head: string;
  /** What the change is meant to do. */
  task?: string;
  /** A pull request whose author has no write access. */
  byOutsider?: boolean;
  /** Where described code is reviewed in place of a change: the files that the description names by their paths. */
  named?: string[];
}
