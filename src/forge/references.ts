import { scanLines } from "./markdown.ts";

export interface IssueReference {
  number: number;
  /** `owner/name`, where the text names a repository. */
  slug?: string;
  /** Where the text is a URL. */
  host?: string;
}

const SLUG = String.raw`[\w.-]{1,100}/[\w.-]{1,100}`;
/** A server may be installed under a path. */
const FOLDERS = String.raw`(?:[\w.-]{1,100}/){0,3}?`;
const KIND = "(?:issues|pulls?|merge_requests)";
const SHORT = new RegExp(String.raw`^(?:(${SLUG})#|#|GH-)?(\d{1,10})$`, "i");
const LINK = new RegExp(
  String.raw`^(?:https?://)?(?:www\.)?([\w.:-]+)/${FOLDERS}(${SLUG})/(?:-/)?${KIND}/(\d{1,10})(?:[/?#]\S*)?$`,
  "i",
);
const IN_PROSE = String.raw`(?:(?:${SLUG})?#\d{1,10}|https?://[\w.:-]{1,200}/${FOLDERS}${SLUG}/(?:-/)?${KIND}/\d{1,10})\b`;
const BLOCKED = new RegExp(
  String.raw`(?<!(?:\bnot|n't|\bno longer|\bnever) )\b(?:blocked[ -](?:by|on)|depends on|requires|needs)[:\s]{1,9}(?:issues? )?` +
    String.raw`(${IN_PROSE}(?:(?:[,&\s]|and\b){1,9}${IN_PROSE})*)`,
  "gi",
);

/** Reads `123`, `#123`, `owner/repo#123` or the URL of an issue or pull request. */
export function parseIssueReference(text: string): IssueReference | undefined {
  const [, slug, digits] = SHORT.exec(text.trim()) ?? [];
  if (digits) return { number: Number(digits), ...(slug && { slug }) };
  const link = LINK.exec(text.trim());
  return link ? { number: Number(link[3]), slug: link[2], host: link[1]?.toLowerCase() } : undefined;
}

/** As the repository `from` would write it: `#7`, or `owner/name#7`. */
export function renderIssueReference({ slug, number }: { slug: string; number: number }, from: string): string {
  return `${sameSlug(slug, from) ? "" : slug}#${number}`;
}

/** The issues that a text says it waits for, as in "blocked by #7 and #8". Code and struck-out text do not count. */
export function proseBlockers(markdown: string): IssueReference[] {
  const unfenced = scanLines(markdown).lines.filter(({ fenced }) => !fenced);
  const lines = unfenced.map(({ text: line }) => {
    const prose = line.replace(/`[^`]*`|~~[^~]*~~/g, "…").replace(/\[[^[\]]*\]\((https?:[^()\s]*)\)/g, "$1");
    return prose.replace(/^\s*[-*+] (?:\[[ x]\] )?/i, "").replace(/\*|(?<!\w)_+|_+(?!\w)/g, "");
  });
  return [...lines.join("").matchAll(BLOCKED)]
    .flatMap((match) => match[1]?.match(new RegExp(IN_PROSE, "gi")) ?? [])
    .flatMap((text) => parseIssueReference(text) ?? []);
}

/** Reads the https, ssh or scp-like URL of a remote. An ssh port is not part of the host. */
export function parseRemoteUrl(text: string): { host: string; slug: string; ssh: boolean } | undefined {
  const url = toUrl(text);
  const slug = url?.pathname.replace(/^\/|(?:\.git)?\/?$/g, "") ?? "";
  if (!url || !isSlug(slug)) return undefined;
  const ssh = !url.protocol.startsWith("http");
  return { host: (ssh ? url.hostname : url.host).toLowerCase(), slug, ssh };
}

/** A remote's address as a URL, where it has a host. */
export function toUrl(text: string): URL | undefined {
  const written = text.trim();
  const url = URL.parse(written.includes("://") ? written : written.replace(/^([^/:]+):\/?/, "ssh://$1/"));
  return url?.hostname ? url : undefined;
}

/** `nested` also takes `group/subgroup/name`. */
export function isSlug(text: string, { nested = false } = {}): boolean {
  const groups = nested ? String.raw`(?:[\w.-]{1,100}/){0,20}` : "";
  return new RegExp(`^${groups}${SLUG}$`).test(text) && !/(?:^|\/)\.\.?(?:\/|$)/.test(text);
}

export function sameSlug(one: string | undefined, other: string | undefined): boolean {
  return one !== undefined && one.toLowerCase() === other?.toLowerCase();
}
