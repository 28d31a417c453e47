import { excerpt, printable } from "../../base/text.ts";
import type { Finding, Motion, Vote } from "./types.ts";

/** It names neither the author nor the severity that the author claimed, which would anchor the voter's own. */
export function motionOf(finding: Finding & { id: string }): Motion {
  const { id, title, file, line, focus, scope, quote, body } = finding;
  return {
    id,
    title,
    text: `Place: ${file}:${line}\nFocus: ${focus}; scope: ${scope}\nQuote:\n${quote}\nClaim:\n${body}`,
  };
}

/** Models favour what they read first, so every other voter reads backwards, and each pair starts elsewhere. */
export function orderFor<Item>(items: readonly Item[], seat: number, seats: number): Item[] {
  const start = Math.floor((Math.floor(seat / 2) * items.length) / Math.ceil(seats / 2));
  const rotated = [...items.slice(start), ...items.slice(0, start)];
  return seat % 2 === 0 ? rotated : rotated.reverse();
}

/** Only an id stands at the start of a line, so a motion's text cannot pass for another motion. */
export function renderBallot(motions: readonly Motion[]): string {
  const render = ({ id, title, text }: Motion): string =>
    `${id} ${excerpt(title, 300)}\n${printable(text).replace(/^/gm, "    ")}`;
  return motions.map(render).join("\n\n");
}

/** One voter's vote on a motion. Of two that differ, the no counts. */
export function voteOn<Cast extends Pick<Vote, "vote"> & { id: string }>(id: string, cast: Cast[]): Cast | undefined {
  const own = cast.filter((vote) => vote.id.trim().toUpperCase() === id.toUpperCase());
  return own.find(({ vote }) => vote === "no") ?? own[0];
}
