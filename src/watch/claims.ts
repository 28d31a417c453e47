// Watchers on different machines share nothing but the forge. Each claims an issue or a command by a comment, and the
// oldest such comment wins, which all can tell from the forge's own order.
import type { Comment } from "../forge/types.ts";
import { type PublicText, redact } from "../safety/redact.ts";
import { sideOf, type Thread, type Watcher } from "./context.ts";
import { isInsider } from "./vetting.ts";

const ISSUE = "watcher v1";
const GREETING = `**larch** has taken this issue, and will ask here where it needs you. People with write access can \
comment \`/larch cancel\`, or take the label off to stop it for now.`;

/** Whose claim stands, of those whose marker holds these words. */
export async function holderOf(watcher: Watcher, thread: Thread, subject = ISSUE) {
  const [first] = await claimsOn(watcher, thread, subject);
  return first && (isOwn(watcher, first) ? "self" : "other");
}

/** Posts the text unless this watcher has, and gives false where another got there first. Safe to repeat. */
export async function claim(watcher: Watcher, thread: Thread, subject: string, text: PublicText, lead = "") {
  const { comments } = sideOf(watcher, thread);
  let claims = await claimsOn(watcher, thread, subject);
  if (claims.length === 0) {
    await comments.once(thread.number, `${lead}${subject} by=${watcher.state.id}`, text);
    claims = await claimsOn(watcher, thread, subject);
  }
  for (const lost of claims.slice(1)) if (isOwn(watcher, lost)) await comments.remove(lost.id);
  return claims[0] !== undefined && isOwn(watcher, claims[0]);
}

export function claimIssue(watcher: Watcher, number: number): Promise<boolean> {
  return claim(watcher, { on: "issue", number }, ISSUE, redact(GREETING));
}

export async function releaseIssue(watcher: Watcher, number: number): Promise<void> {
  for (const comment of await claimsOn(watcher, { on: "issue", number }, ISSUE))
    if (isOwn(watcher, comment)) await watcher.forge.comments.remove(comment.id);
}

async function claimsOn(watcher: Watcher, thread: Thread, subject: string): Promise<Comment[]> {
  const { comments, people } = sideOf(watcher, thread);
  const claims: Comment[] = [];
  for (const comment of await comments.list(thread.number)) {
    const counts = async () => isOwn(watcher, comment) || isInsider(people, comment.author);
    if (comment.marker?.includes(`${subject} by=`) && (await counts())) claims.push(comment);
  }
  return claims;
}

function isOwn({ state }: Watcher, { marker = "" }: Comment): boolean {
  return marker.endsWith(` by=${state.id}`);
}
