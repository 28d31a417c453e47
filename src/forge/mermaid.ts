import { normaliseText } from "../base/files.ts";
import { afterOpeningFence } from "../base/markdown.ts";
import { excerpt, printable } from "../base/text.ts";

const MAX_LENGTH = 10_000;
const MAX_PASSES = 20;

const KIND =
  /^(?:(?:flowchart|graph)(?: +(?:TB|TD|BT|LR|RL))?|sequenceDiagram|classDiagram|stateDiagram(?:-v2)?|erDiagram) *(?:;|$)/;
const HARMLESS_TAG = String.raw`br\s*/?>|(?:interface|abstract|enumeration|service|fork|join|choice)>>`;

/** All that can load, link or run something where the diagram is shown. */
const ACTIVE = [
  /^\s*---\n.*?\n---\n/s,
  /%%\{.*?(?:\}%%|$)/gs,
  /^[ \t]*%%.*$/gm,
  /(?<=^|;)[ \t]*(?:click|links?|callback|properties|details)[ \t]+[\w"].*$/gim,
  /<(script|style)\b.*?<\/\1\s*>/gis,
  new RegExp(`<(?!${HARMLESS_TAG})[a-z/!](?:[^<>]*>)?`, "gi"),
  /@\{[^{}]*\b(?:img|icon)\b[^{}]*\}/gi,
  /\burl\([^()]*\)/gi,
  /\b(?:[a-z]{2,10}:\/\/|(?:java|vb)script:|mailto:|data:(?=\w+\/)|www\.)[^\s"'\])}|]*/gi,
  /^[ \t]*(?:`{3,}|~{3,}).*$/gm,
];

/**
 * The diagram without its links, scripts and settings, and what would keep it from being drawn. It knows the mistakes
 * that models make, not Mermaid's whole grammar.
 */
export function checkMermaid(written: string): { source: string; faults: string[] } {
  if (written.length > MAX_LENGTH) return { source: "", faults: [`It is longer than ${MAX_LENGTH} characters.`] };
  const stripped = strip(afterOpeningFence(printable(normaliseText(written))));
  const lines = stripped.split("\n").filter((line) => line.trim() !== "");
  const source = lines.map((line) => line.trimEnd()).join("\n");
  const [first = "", ...rest] = lines.map((line) => line.trim());
  if (!KIND.test(first)) {
    const kinds = "flowchart, sequenceDiagram, classDiagram, stateDiagram-v2 or erDiagram";
    return { source, faults: [`Its first line must name its kind: ${kinds}.`] };
  }
  if (rest.length === 0 && !/;\s*\S/.test(first)) return { source, faults: ["It is empty."] };
  if (first.startsWith("sequence")) {
    return { source, faults: unclosed(rest, /^(?:alt|opt|loop|par|critical|break|rect|box)(?:\s|$)/) };
  }
  if (!/^(?:flowchart|graph)/.test(first)) return { source, faults: [] };
  return { source, faults: [...[first, ...rest].flatMap(flowchartFaults), ...unclosed(rest, /^subgraph\b/)] };
}

/** Taking one thing out can join its neighbours into another. Text that keeps doing so is dropped. */
function strip(text: string): string {
  let current = text;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const next = ACTIVE.reduce((rest, pattern) => rest.replace(pattern, ""), current);
    if (next === current) return next;
    current = next;
  }
  return "";
}

function flowchartFaults(line: string): string[] {
  const bare = line.replace(/"[^"]*"/g, "label");
  const where = `"${excerpt(line, 80)}"`;
  if (bare.includes('"')) return [`A quote is not closed in ${where}.`];
  const shapes = /\(\(\(W\)\)\)|\(\(W\)\)|\(\[W\]\)|\[\(W\)\]|\[\[W\]\]|\{\{W\}\}|\[W\]|\(W\)|\{W\}|(?<=\w)>W\]|\|W\|/;
  const outside = bare.replace(new RegExp(shapes.source.replaceAll("W", "[^()[\\]{}|]*"), "g"), " ");
  if (/[()[\]{}|]/.test(outside)) return [`Close each bracket, and quote a label that holds one, in ${where}.`];
  return /(?:--|==|\.-)>\s*end\b|^end\s*(?:--|==|-\.)/.test(outside) ? [`A node is named "end" in ${where}.`] : [];
}

function unclosed(lines: string[], opening: RegExp): string[] {
  const opened = lines.filter((line) => opening.test(line)).length;
  const closed = lines.filter((line) => /^end;?$/.test(line)).length;
  return opened === closed ? [] : [`It opens ${opened} groups, and has ${closed} lines that say "end".`];
}
