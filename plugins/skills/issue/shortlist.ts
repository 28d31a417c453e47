import MiniSearch from "minisearch";
import type { Draft } from "./types.ts";

/** The most that a model is shown for one draft, however many issues there are. */
const SHORTLIST_SIZE = 10;
/** How much of a body is searched, and shown to the model. */
export const BODY_EXCERPT = 2000;

const STOP_WORDS = new Set(
  "a an and are as at be but by for from has have in is it its not of on or that the this to was when with".split(" "),
);

/** For each draft, the nearest among the known issues and the drafts before it. */
export function shortlist<Item extends Draft>(known: Item[], drafts: Item[]): Item[][] {
  const items = [...known, ...drafts];
  const index = new MiniSearch({ fields: ["title", "body"], tokenize: searchTerms });
  const add = ({ title, body }: Item, id: number): void => index.add({ id, title, body: body.slice(0, BODY_EXCERPT) });
  known.forEach(add);
  const search = (text: string): number[] =>
    index.search([...new Set(searchTerms(text))].join(" "), { boost: { title: 3 } }).map(({ id }) => id);

  return drafts.map((draft, at) => {
    // The title gets places of its own, since a long body or a shared template would drown it.
    const byTitle = search(draft.title).slice(0, SHORTLIST_SIZE / 2);
    const byAll = search(`${draft.title}\n${draft.body.slice(0, BODY_EXCERPT)}`);
    add(draft, known.length + at);
    return [...new Set([...byTitle, ...byAll])].slice(0, SHORTLIST_SIZE).flatMap((id) => items[id] ?? []);
  });
}

function searchTerms(text: string): string[] {
  const spaced = text.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " $& ").toLowerCase();
  const words = spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words.filter((word) => !STOP_WORDS.has(word)).map((word) => word.replace(/(?<=...)(?:ing|ed|es|e|s)$/, ""));
}
