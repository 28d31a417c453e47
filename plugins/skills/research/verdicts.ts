import { type Motion, type Run, renderPrompt, type Tree, untrusted, type Verdict, type Vote } from "larch/plugin";
import type { CheckedClaim, CheckedConclusions } from "./citations.ts";
import { placeOf } from "./citations.ts";
import checkPrompt from "./prompts/check.md" with { type: "text" };

export interface Judgement {
  verdict: Verdict;
  votes: Vote[];
}

export interface JudgedClaim extends CheckedClaim, Judgement {
  /** Whether the panel accepted it, and code verified one of its citations. */
  confirmed: boolean;
}

export interface JudgedConclusions extends Omit<CheckedConclusions, "claims"> {
  claims: JudgedClaim[];
  /** Of the answer as a whole. */
  judgement: Judgement;
  degraded: string[];
}

const LENSES = [
  { name: "evidence", brief: "Open each cited place and read around it. Does it say what the entry says it does?" },
  {
    name: "refutation",
    brief: "Look for what would make the entry false: another code path, a later change, a setting.",
  },
  { name: "reach", brief: 'Does the entry claim more than was shown? Test each "all", "never", "only" and "because".' },
];

/** Has three voters check each claim, and the answer that rests on them. */
export async function judge(
  run: Run,
  { question, tree, web }: { question: string; tree: Tree; web: boolean },
  account: CheckedConclusions,
): Promise<JudgedConclusions> {
  const entries = [...account.claims.map(entryOf), { title: "The answer as a whole", text: account.answer }];
  const { tallies, degraded } = await run.vote("check", {
    tree,
    web,
    briefing: renderPrompt(checkPrompt, { question: untrusted("question", question) }).trim(),
    lenses: LENSES,
    motions: entries.map((entry, index) => ({ id: `F${index + 1}`, ...entry })),
  });
  const judgementOf = (index: number): Judgement => ({
    verdict: tallies[index]?.verdict ?? "rejected",
    votes: tallies[index]?.votes ?? [],
  });
  const claims = account.claims.map((claim, index) => {
    const judgement = judgementOf(index);
    const confirmed = judgement.verdict === "accepted" && claim.citations.some(({ verified }) => verified);
    return { ...claim, ...judgement, confirmed };
  });
  return { ...account, claims, judgement: judgementOf(claims.length), degraded };
}

function entryOf({ statement, citations }: CheckedClaim): Omit<Motion, "id"> {
  const cited = citations.map(
    (citation) => `Cites ${placeOf(citation)} (${citation.problem ?? "the quote is there"}):\n${citation.quote}`,
  );
  return { title: statement, text: [`Claim: ${statement}`, ...cited].join("\n") };
}
