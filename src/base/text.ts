export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** One line of at most `length` characters. */
export function excerpt(text: string, length: number): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length <= length ? line : `${line.slice(0, length - 1).toWellFormed()}…`;
}

/** The same from the end, where a program's output has its verdict. */
export function lastWords(text: string, length: number): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length <= length ? line : `…${line.slice(1 - length).toWellFormed()}`;
}

/** Drops the control characters with which text could drive a terminal. */
export function printable(text: string): string {
  // Line by line and without C1 controls, which mis-decoded text is full of: an unended sequence swallows all that follows.
  const plain = text.replace(/[\u0080-\u009f]/g, "").replace(/[^\P{Cc}\n\t].*/gu, (rest) => Bun.stripANSI(rest));
  return plain.replace(/[^\P{Cc}\n\t]/gu, "");
}

export function renderTable(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const renderRow = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => renderRow(row).trimEnd()).join("\n");
}

export function renderDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export function sha256(content: string | Uint8Array): string {
  return Bun.CryptoHasher.hash("sha256", content, "hex");
}

/** Lower-case ASCII words joined by dashes, for a branch or a folder. */
export function slugify(text: string, length: number): string {
  const plain = text.slice(0, 1000).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const slug = (plain.match(/[a-z0-9]+/g) ?? []).join("-");
  return slug.length <= length
    ? slug
    : slug
        .slice(0, length + 1)
        .replace(/-[^-]*$/, "")
        .slice(0, length);
}
