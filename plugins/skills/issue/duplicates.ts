import { defuse, settleAll, splitTitle, withoutMarkers } from "larch/internal";
import { excerpt, hasCode, type Issue, type Run, redact, renderPrompt, untrusted } from "larch/plugin";
import * as v from "valibot";
import judgePrompt from "./prompts/judge.md" with { type: "text" };
import { BODY_EXCERPT, shortlist } from "./shortlist.ts";
import type { Draft } from "./types.ts";

const CLOSED_WINDOW_MS = 90 * 24 * 60 * 60_000;

export const Judgement = v.object({ reason: v.string(), duplicate_of: v.nullable(v.string()) });

/** An issue on GitHub or, with `draft`, the draft at that index. */
export interface Candidate extends Draft {
  id: string;
  state: Issue["state"] | "draft";
  number?: number;
  url?: string;
  draft?: number;
}

export interface Duplicate {
  original: Candidate;
  reason: string;
}

/** For each draft, what it repeats. */
export async function findDuplicates(run: Run, drafts: Draft[]): Promise<(Duplicate | undefined)[]> {
  const own = drafts.map(({ title, body }, draft): Candidate => {
    const published = { title: defuse(redact(title)), body: withoutMarkers(defuse(redact(body))) };
    return { ...published, id: `D${draft + 1}`, state: "draft", draft };
  });
  const searches = await run.step("shortlist", async () => {
    const lists = shortlist(await knownIssues(run), own);
    return own.map((draft, at) => {
      const twin = lists[at]?.find((other) => other.state !== "closed" && isSameText(draft, other));
      return { draft: brief(draft), twin: twin && brief(twin), candidates: twin ? [] : (lists[at] ?? []).map(brief) };
    });
  });
  const isJudged =
    searches.some(({ candidates }) => candidates.length > 0) && (await run.step("triager", () => hasTriager(run)));
  return settleAll(
    searches.map(async ({ draft, twin, candidates }) => {
      if (twin) return { original: twin, reason: "The title and the body are the same." };
      return isJudged && candidates.length > 0 ? judge(run, draft, candidates) : undefined;
    }),
  );
}

/** A second issue costs a maintainer a minute, which is no reason to turn away someone who has no vendor. */
async function hasTriager(run: Run): Promise<boolean> {
  try {
    await run.vendorsFor("triager");
    return true;
  } catch (error) {
    if (!hasCode(error, "NO_VENDOR")) throw error;
    run.warn(`${error.message} So only an exact copy counts as a duplicate.`);
    return false;
  }
}

async function knownIssues(run: Run): Promise<Candidate[]> {
  const { issues } = await run.forge();
  const since = new Date(Date.now() - CLOSED_WINDOW_MS);
  const [open, touched] = await Promise.all([issues.list(), issues.list({ state: "closed", since })]);
  const closed = touched.filter(({ closedAt, updatedAt }) => new Date(closedAt ?? updatedAt) >= since);
  return [...open, ...closed].map(({ number, url, title, body, state }) => {
    return { id: `#${number}`, number, url, title, body: withoutMarkers(body), state };
  });
}

async function judge(run: Run, draft: Candidate, candidates: Candidate[]): Promise<Duplicate | undefined> {
  const prompt = renderPrompt(judgePrompt, {
    draft: untrusted("new issue", `${draft.title}\n\n${draft.body}`),
    candidates: candidates
      .map(({ id, state, title, body }) => `### ${id} (${state})\n${untrusted("issue", `${title}\n\n${body}`)}`)
      .join("\n\n"),
  });
  const { duplicate_of: named, reason } = await run.agent(`judge-${draft.id}`, {
    role: "triager",
    prompt,
    reply: Judgement,
  });
  if (!named) return undefined;
  const bare = (id: string): string => id.trim().replace("#", "").toUpperCase();
  const original = candidates.find(({ id }) => bare(id) === bare(named));
  if (original) return { original, reason };
  run.warn(`The model named ${excerpt(named, 20)}, which was not on the shortlist, so "${draft.title}" counts as new.`);
}

function isSameText(one: Draft, other: Draft): boolean {
  const plain = ({ title, body }: Draft): string => `${splitTitle(title).text} ${body}`.trim().replace(/\s+/g, " ");
  return plain(one) === plain(other);
}

function brief(candidate: Candidate): Candidate {
  return { ...candidate, body: redact(candidate.body).slice(0, BODY_EXCERPT).toWellFormed() };
}
