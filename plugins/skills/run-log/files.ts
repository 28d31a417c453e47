import { findSecrets, ledgerRunOf, panelRoundsOf, redactionFailed, sumUsage } from "larch/internal";
import { publishable, type RunRecord, redact, type StoredEvent } from "larch/plugin";

type Files = Record<string, string | object>;

/** The allow-list: each file, and each field in it, is named here. Prompts and raw output are never among them. */
export function composeFiles(record: RunRecord, events: StoredEvent[], results: unknown[], version: string): Files {
  const rounds = panelRoundsOf(events, results).map((one) => ({ ...one, findings: publishable(one.findings) }));
  const { id, skill, startedAt, calls, panels } = ledgerRunOf(record, events, rounds);
  const plan = events.filter((event) => event.type === "fact").findLast(({ name }) => name === "plan")?.value;
  const findings = rounds.flatMap(({ key, findings }) =>
    findings.map(({ id, title, body, file, line, quote, severity, focus, scope, verdict, state, votes }) => ({
      ...{ panel: key, id, title, body, file, line, quote, severity, focus, scope, verdict, state },
      votes: votes.map(({ voter, vote, reason }) => ({ voter, vote, reason })),
    })),
  );
  const timing = events
    .filter((event) => event.type === "call_end")
    .map(({ key, vendor, outcome, at, ms }) => ({
      key,
      vendor,
      outcome,
      started_at: new Date(at - ms).toISOString(),
      ms,
    }));
  return {
    "manifest.json": {
      version: 1,
      run: id,
      skill,
      title: record.title,
      started_at: new Date(startedAt).toISOString(),
      larch_version: version,
      sandbox: events.every((event) => event.type !== "session" || event.sandbox),
    },
    ...(typeof plan === "string" && { "plan.md": plan }),
    "findings.json": { version: 1, findings },
    "tallies.json": { version: 1, panels },
    "tokens.json": { version: 1, total: sumUsage(calls), calls },
    "timing.json": { version: 1, calls: timing },
  };
}

/** Each file's text, and the kinds of secret that were masked. Throws, with exit status 5, where one is left. */
export function scrubFiles(files: Files): { texts: [name: string, text: string][]; secrets: string[] } {
  const secrets = new Set<string>();
  // Strings are masked one by one: JSON's escapes would hide a secret, and a mask could swallow its quotes.
  const scrub = (_: string, value: unknown): unknown => {
    if (typeof value !== "string") return value;
    const masked = redact(value);
    if (masked !== value) for (const kind of findSecrets(value)) secrets.add(kind);
    return masked;
  };
  const texts = Object.entries(files).map(([name, content]): [string, string] => {
    const text = typeof content === "string" ? String(scrub(name, content)) : JSON.stringify(content, scrub, 2);
    const left = findSecrets(text);
    if (left.length > 0)
      throw redactionFailed(`the run log's ${name} still holds a secret (${left.join(", ")}), which you should rotate`);
    return [name, `${text.trimEnd()}\n`];
  });
  return { texts, secrets: [...secrets] };
}
