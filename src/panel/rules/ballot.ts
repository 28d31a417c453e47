import { excerpt, printable } from "../../base/text.ts";
import type { Finding, Motion, Vote } from "./types.ts";

/** Findings this close may well be one fault. */
const NEIGHBOUR_LINES = 30;

/** It names neither the author, nor the severity and scope that the author claimed, which would anchor the voter's own. */
export function motionOf(finding: Finding & { id: string }, also: readonly Finding[] = []): Motion {
  const { id, title, focus } = finding;
  const describe = ({ file, line, quote, body }: Finding): string =>
    `Place: ${file}:${line}\nQuote:\n${quote}\nClaim:\n${body}`;
  const others = also.map((other) => `Also reported as: ${other.title}\n${describe(other)}`);
  return { id, title, text: [`Focus: ${focus}`, describe(finding), ...others].join("\n") };
}

/** Findings that are in order of place, in runs of neighbours. No run is longer than `most`. */
export function neighbourhoods<Item extends Finding>(findings: readonly Item[], most: number): Item[][] {
  const runs: Item[][] = [];
  for (const finding of findings) {
    const run = runs.at(-1) ?? [];
    const last = run.at(-1);
    const isNear = last?.file === finding.file && finding.line - last.line <= NEIGHBOUR_LINES;
    if (isNear && run.length < most) run.push(finding);
    else runs.push([finding]);
  }
  return runs;
}

/** Packs the runs, in order and whole, into ballots of at most `most` entries. */
export function packBallots<Item>(runs: readonly Item[][], most: number): Item[][][] {
  const ballots: Item[][][] = [];
  for (const run of runs) {
    const last = ballots.at(-1);
    if (last && last.flat().length + run.length <= most) last.push(run);
    else ballots.push([run]);
  }
  return ballots;
}

/**
 * Models favour what they read first, so every other voter reads backwards, and each pair starts elsewhere. Items of
 * one `group` stay together.
 */
export function orderFor<Item>(
  items: readonly Item[],
  seat: number,
  seats: number,
  group: (item: Item) => unknown = (item) => item,
): Item[] {
  const runs = [...Map.groupBy(items, group).values()];
  const start = Math.floor((Math.floor(seat / 2) * runs.length) / Math.ceil(seats / 2));
  const rotated = [...runs.slice(start), ...runs.slice(0, start)].flat();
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
  const own = cast.filter((vote) => isSameId(vote.id, id));
  return own.find(({ vote }) => vote === "no") ?? own[0];
}

export function isSameId(written: string, id: string): boolean {
  return written.trim().toUpperCase() === id.toUpperCase();
}
