// Which server and which repository a remote, a variable or an argument stands for.
import type { Env } from "../base/dirs.ts";
import { LarchError } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import { type ForgeEntry, hostOfKey } from "../config/sections/forges.ts";
import type { Repository } from "../git/types.ts";
import { runProcess } from "../sandbox/process.ts";
import { isSlug, parseRemoteUrl, toUrl } from "./references.ts";

export interface Site {
  host: string;
  url: string;
  /** Without one, the server is GitHub's. */
  entry?: ForgeEntry;
}

export interface Location {
  slug: string;
  /** Undefined where only the slug was given. */
  site?: Site;
}

export interface Surroundings {
  env: Env;
  config: Pick<Config, "forges">;
}

const CODEBERG = "codeberg.org";

/** The repository that the working directory stands for. */
export async function findHome(
  repository: Repository | undefined,
  around: Surroundings,
): Promise<Location | undefined> {
  const { env } = around;
  if (env.GH_REPO?.trim()) return parseLocation(env.GH_REPO, around);
  const written = (await repository?.tryGit(["config", "--get", "remote.origin.url"]))?.stdout;
  const expanded = written && (await repository?.tryGit(["remote", "get-url", "origin"]))?.stdout;
  const urls = [expanded, written].flatMap((text) => toUrl(text ?? "") ?? []);
  for (const url of urls) {
    const found = onNamedSite(url, around);
    if (found) return found;
  }
  const [url] = urls.filter(({ href }) => parseRemoteUrl(href)).concat(urls);
  if (!url) return undefined;
  const mayBeAlias = !isHttp(url) && url.hostname !== "github.com" && !env.GITHUB_API_URL;
  if (mayBeAlias) url.hostname = await resolveSshAlias(url.hostname, env);
  return locate(url, around);
}

/** Reads `owner/name`, `host/owner/name` or a URL. */
export function parseLocation(text: string, around: Surroundings): Location {
  const written = text.trim();
  if (isSlug(written)) return { slug: written.replace(/\.git$/, "") };
  for (const url of [toUrl(written), toUrl(`https://${written}`)]) {
    const found = url && locate(url, around);
    if (found) return found;
  }
  throw new LarchError("BAD_REPOSITORY", `"${written}" does not name a repository.`, "Write it as OWNER/NAME.");
}

/** A server by its host, with its table where it has one. */
export function siteOf(host: string, around: Surroundings): Site {
  const entry = entriesOf(around).get(host);
  return { host, url: entry?.url ?? `https://${host}`, entry };
}

/** GitHub's repositories go by their slug alone. On another server the same slug is another repository. */
export function keyOf({ slug, site }: Location): string {
  return (site?.entry && site.entry.type !== "github" ? `${site.host}/${slug}` : slug).toLowerCase();
}

/** What a program prints, or nothing where it is missing or fails. */
export async function outputOf(argv: [string, ...string[]], env: Env): Promise<string> {
  if (!Bun.which(argv[0], { PATH: env.PATH ?? "" })) return "";
  const { status, stdout } = await runProcess({ argv, cwd: "/", env, timeoutMs: 30_000 });
  return status === 0 ? stdout : "";
}

function locate(url: URL, around: Surroundings): Location | undefined {
  const remote = parseRemoteUrl(url.href);
  return onNamedSite(url, around) ?? (remote && { slug: remote.slug, site: siteOf(remote.host, around) });
}

function onNamedSite(url: URL, around: Surroundings): Location | undefined {
  const entries = entriesOf(around);
  const [withPort, bare] = [url.host.toLowerCase(), url.hostname.toLowerCase()];
  // An ssh remote has another port than the server's pages, or none.
  const namesakes = [...entries.keys()].filter((key) => key.replace(/:\d+$/, "") === bare);
  const hosts = isHttp(url) ? [withPort] : [withPort, bare, ...(namesakes.length === 1 ? namesakes : [])];
  const host = hosts.find((name) => entries.has(name));
  const entry = entries.get(host ?? "");
  if (!host || !entry) return undefined;
  const address = entry.url ?? (isHttp(url) ? url.origin : `https://${host === withPort ? bare : host}`);
  const prefix = isHttp(url) ? new URL(address).pathname.replace(/\/?$/, "/") : "/";
  const path = url.pathname.startsWith(prefix) ? url.pathname.slice(prefix.length) : url.pathname.slice(1);
  const slug = path.replace(/(?:\.git)?\/?$/, "");
  return isSlug(slug, { nested: true }) ? { slug, site: { host, url: address, entry } } : undefined;
}

function entriesOf({ config, env }: Surroundings): Map<string, ForgeEntry> {
  const entries = new Map(Object.entries(config.forges).map(([key, entry]) => [hostOfKey(key), entry]));
  // The usual variables may hold the token of the user's own server, which a clone from Codeberg must not send there.
  const areTaken = [...entries.values()].some(
    ({ type, token_env }) => ["gitea", "forgejo"].includes(type) && !token_env,
  );
  const token_env = areTaken || env.CODEBERG_TOKEN ? "CODEBERG_TOKEN" : undefined;
  entries.getOrInsert(CODEBERG, { type: "forgejo", url: `https://${CODEBERG}`, token_env });
  return entries;
}

function isHttp({ protocol }: URL): boolean {
  return protocol.startsWith("http");
}

/** `ssh -G` prints the settings for a host, and connects to nothing. */
async function resolveSshAlias(alias: string, env: Env): Promise<string> {
  return /^hostname (\S+)$/m.exec(await outputOf(["ssh", "-G", "--", alias], env))?.[1] ?? alias;
}
