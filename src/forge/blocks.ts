import { LarchError } from "../base/errors.ts";
import { normaliseText } from "../base/files.ts";
import { closeFence, type Line, scanLines } from "./markdown.ts";
import { revive } from "./outgoing.ts";
import type { BlockName } from "./types.ts";

/** `rest` is the body without the block. Both it and `content` have LF line ends; `written` is the content's very bytes. */
export type Block =
  | { status: "found"; content: string; written: string; rest: string }
  | { status: "missing"; rest: string }
  | { status: "malformed"; problem: string; rest: string };

type Place = { start: Line; end: Line } | { problem: string } | undefined;

/** Reads what lies between `<!-- larch:NAME:start -->` and its end marker. Markers in a code fence are text. */
export function readBlock(body: string, name: BlockName | "summary"): Block {
  const place = locate(body, name);
  if (!place) return { status: "missing", rest: normaliseText(body).trim() };
  if ("problem" in place) return { status: "malformed", ...place, rest: normaliseText(body).trim() };
  const written = body.slice(after(place.start), place.end.offset);
  const rest = body.slice(0, place.start.offset) + body.slice(after(place.end));
  return { status: "found", content: revive(normaliseText(written)).trim(), written, rest: normaliseText(rest).trim() };
}

/** Replaces, appends or (with null) removes the block. Every byte outside it stays. */
export function writeBlock(body: string, name: BlockName | "summary", content: string | null): string {
  const place = locate(body, name);
  if (place && "problem" in place) {
    const hint = "Edit the body so that it has one pair of these markers, or none.";
    throw new LarchError("MALFORMED_BLOCK", `The body has ${place.problem}.`, hint, { outcome: "refused" });
  }
  if (content === null) return place ? body.slice(0, place.start.offset) + body.slice(after(place.end)) : body;
  const inner = `${closeFence(content.trim())}\n`;
  if (place) return body.slice(0, after(place.start)) + inner + body.slice(place.end.offset);
  const lead = body === "" ? "" : `${closeFence(body)}\n\n`;
  return `${lead}<!-- larch:${name}:start -->\n${inner}<!-- larch:${name}:end -->`;
}

function locate(body: string, name: string): Place {
  const lines = scanLines(body).lines.filter((line) => !line.fenced);
  const marked = (edge: string): Line[] => {
    const marker = new RegExp(`^\\uFEFF? {0,3}<!--\\s*larch:${name}:${edge}\\s*-->\\s*$`, "i");
    return lines.filter((line) => marker.test(line.text));
  };
  const [starts, ends] = [marked("start"), marked("end")];
  const [start, end] = [starts[0], ends[0]];
  if (starts.length > 1 || ends.length > 1) return { problem: `more than one ${name} block` };
  if (!start) return end && { problem: `a ${name} block with no start marker` };
  if (!end) return { problem: `a ${name} block with no end marker` };
  return start.offset < end.offset ? { start, end } : { problem: `a ${name} block that ends before it starts` };
}

function after(line: Line): number {
  return line.offset + line.text.length;
}
