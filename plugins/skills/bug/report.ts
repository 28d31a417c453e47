import { sha256 } from "larch/internal";
import type { Host, RunRecord } from "larch/plugin";
import * as v from "valibot";

const UNKNOWN = "unknown";
const VENDOR_TYPES = ["claude", "codex", "cursor", "local", "command", "acp", "gemini", "opencode", "qwen", "copilot"];

const word = (pattern: RegExp) => v.fallback(v.pipe(v.string(), v.regex(pattern)), UNKNOWN);
const Name = word(/^[a-z][a-z_-]{0,31}$/);

/** The allow-list. Each value is a word of larch's own: no message, output, path or name of the user's can pass. */
const Facts = v.object({
  command: Name,
  step: Name,
  state: Name,
  class: Name,
  code: word(/^[A-Z][A-Z_]{0,47}$/),
  role: Name,
  vendor: Name,
  call: Name,
  sandbox: Name,
  version: word(/^\d[\w.+-]{0,31}$/),
  platform: word(/^[a-z]+-[a-z\d]+$/),
});

export interface Report {
  facts: v.InferOutput<typeof Facts>;
  /** The same for the same fault, on any machine and version. */
  signature: string;
  /** The same for the same run. */
  occurrence: string;
}

export async function buildReport(host: Host, record: RunRecord): Promise<Report> {
  const events = await (await host.store()).events(record.id, { types: ["step", "call_end"] });
  const key = record.parkedAt ?? events.findLast((event) => event.type === "step")?.key;
  const call = events.findLast((event) => event.type === "call_end");
  const vendor = call && ((await host.config()).vendors[call.vendor]?.type ?? call.vendor);
  const listing = (await host.registry.commands()).find(({ name }) => name === record.command);
  const isBuiltIn = listing !== undefined && listing.group !== "plugins";

  const facts = v.parse(Facts, {
    command: isBuiltIn ? record.command : "plugin",
    // Further down, a key can hold the name of a branch, a vendor or a reviewer.
    step: isBuiltIn && key?.match(/^[a-z]+/)?.[0],
    state: record.state,
    class: record.envelope?.stall?.class ?? "none",
    code: record.envelope?.error_code,
    role: call ? isBuiltIn && call.role : "none",
    vendor: vendor ? (VENDOR_TYPES.includes(vendor) ? vendor : "plugin") : "none",
    call: call?.outcome ?? "none",
    sandbox: record.options.sandbox ? "on" : "off",
    version: host.version,
    platform: `${process.platform}-${process.arch}`,
  });
  // Who answered last tells faults apart only where that call failed.
  const culprit = ["ok", "none"].includes(facts.call) ? [] : [facts.vendor, facts.call];
  const signature = digest([facts.command, facts.step, facts.class, facts.code, ...culprit]);
  return { facts, signature, occurrence: digest([record.id, signature]) };
}

export function renderReport({ facts, signature, occurrence }: Report): { title: string; body: string } {
  const rows = Object.entries(facts).map(([name, value]) => `| ${name} | \`${value}\` |`);
  return {
    title: `larch ${facts.command} ${facts.state} at ${facts.step}: ${facts.code}`,
    body: ["| field | value |", "|---|---|", ...rows, "", signatureLine(signature), occurrenceLine(occurrence)].join(
      "\n",
    ),
  };
}

export function signatureLine(signature: string): string {
  return `Signature: larch-bug-v1-${signature}`;
}

export function occurrenceLine(occurrence: string): string {
  return `Occurrence: ${occurrence}`;
}

function digest(parts: string[]): string {
  return sha256(parts.join("\n")).slice(0, 16);
}
