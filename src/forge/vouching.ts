// Whoever opens an issue can edit its body, so a plan in an outsider's issue needs someone trusted behind it.
import { sha256 } from "../base/text.ts";
import { redact } from "../safety/redact.ts";
import type { Tracker } from "./adapter-parts.ts";
import { readBlock } from "./blocks.ts";
import type { Comments, Issue, People } from "./types.ts";

const MARKER = "plan-digest v1";

interface Vouching {
  /** In an outsider's issue, leaves a comment with the digest of the plan that larch has just written. */
  vouchForPlan(issue: Issue): Promise<void>;
  hasTrustedBody(issue: Issue): Promise<boolean>;
}

export function createVouching(tracker: Tracker, people: People, comments: Comments): Vouching {
  async function isVouchedFor({ number, body }: Issue): Promise<boolean> {
    const digest = digestOf(body);
    if (!digest) return false;
    return (await comments.list(number)).some(({ marker, text }) => marker === MARKER && text.includes(digest));
  }

  async function hasTrustedEditor({ number }: Issue): Promise<boolean> {
    const editor = await tracker.lastEditor?.(number);
    return editor !== undefined && people.trusts(editor);
  }

  return {
    async vouchForPlan({ number, author, body }) {
      const digest = digestOf(body);
      if (!digest || (await people.trusts(author))) return;
      await comments.upsert(number, MARKER, redact(`larch wrote the plan above. Its digest is \`${digest}\`.`));
    },
    hasTrustedBody: async (issue) =>
      (await people.trusts(issue.author)) || (await isVouchedFor(issue)) || hasTrustedEditor(issue),
  };
}

function digestOf(body: string): string | undefined {
  const block = readBlock(body, "plan");
  return block.status === "found" ? sha256(block.content) : undefined;
}
