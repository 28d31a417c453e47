import { refusal, usageError } from "../base/errors.ts";
import { isLoopback } from "../base/hosts.ts";
import { excerpt } from "../base/text.ts";
import { whyNotOpen } from "./admission.ts";
import { type IssueReference, parseIssueReference, sameSlug } from "./references.ts";
import type { Forge, Issue } from "./types.ts";

/** The number of the issue or pull request that a user named. Another repository's is refused, not taken for this one's. */
export async function resolveIssueNumber(forge: Forge, text: string): Promise<number> {
  const { number, slug } = await resolveReference(forge, text);
  if (!slug || sameSlug(slug, forge.slug)) return number;
  // A repository that has moved goes by both of its names.
  const here = await forge.info();
  if (sameSlug(slug, here.slug)) return number;
  const viaFork = sameSlug(slug, here.parent) ? ", or use `larch implement --forked`" : "";
  const hint = `Run larch in a clone of ${slug}${viaFork}.`;
  throw refusal("OTHER_REPOSITORY", `#${number} is in ${slug}, and this is ${here.slug}.`, hint);
}

/** The open issue that a user named, in any repository of this server. */
export async function findOpenIssue(forge: Forge, text: string): Promise<Issue> {
  const { number, slug = forge.slug } = await resolveReference(forge, text);
  const issue = await forge.at(slug).issues.get(number);
  const objection = whyNotOpen(issue);
  if (objection) throw objection;
  return issue;
}

async function resolveReference(forge: Forge, text: string): Promise<IssueReference> {
  const reference = parseIssueReference(text);
  if (!reference) {
    throw usageError(`"${excerpt(text, 60)}" names no issue or pull request.`, "Give its number or its URL.");
  }
  if (!reference.host || (await isServedAs(forge, reference.host))) return reference;
  throw refusal("OTHER_REPOSITORY", `${forge.slug} is not on ${reference.host}.`, "Run larch in a clone from there.");
}

/** A GitHub on this machine, or one that tells no address of its own, is taken for a way to github.com. */
async function isServedAs(forge: Forge, host: string): Promise<boolean> {
  const own = URL.parse((await forge.info()).url);
  const standsIn = forge.type === "github" && host === "github.com" && (!own || isLoopback(own.hostname));
  return host === own?.host || standsIn || forge.hosts.includes(host);
}
