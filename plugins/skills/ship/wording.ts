// A check can fail over a pull request's title or description, which no commit can mend.
import { printable, readBlock } from "larch/internal";
import { type Pull, redact } from "larch/plugin";
import type { Shipment } from "./shipment.ts";

export interface Wording {
  title: string;
  /** What stands outside larch's own part of the body. */
  description: string;
}

const DESCRIPTION = /^Description:[ \t]*\n?/m;
const MAX_SHOWN = 8000;

export function wordingOf({ title, body }: Pull): Wording {
  return { title, description: readBlock(body, "summary").rest };
}

export function renderWording({ title, description }: Wording): string {
  return `Title: ${title}\nDescription:\n${description.length > MAX_SHOWN ? "(too long to show or to change)" : description}`;
}

/**
 * What a repairer that changed no file wants changed, as its commit message says. Agents fill that field from habit
 * too, so it is taken for a title only where the failures speak of one.
 */
export function rewording(message: string, now: Wording, failures: string): Partial<Wording> | undefined {
  const [lead = "", ...parts] = printable(message).trim().split(DESCRIPTION);
  const title = lead
    .split("\n")[0]
    ?.replace(/^Title: /, "")
    .trim();
  const description = parts.join("Description:\n").trim();
  const isAboutTitle = /title/i.test(failures) || failures.includes(now.title);
  const changes = {
    ...(title && title !== now.title && isAboutTitle && { title }),
    ...(description && description !== now.description && now.description.length <= MAX_SHOWN && { description }),
  };
  return Object.keys(changes).length > 0 ? changes : undefined;
}

/** What someone has changed since the repairer read it stays as they left it. */
export async function reword({ target }: Shipment, number: number, read: Wording, changes: Partial<Wording>) {
  const now = wordingOf(await target.pulls.get(number));
  const changed = (part: keyof Wording) =>
    changes[part] !== undefined && now[part] === read[part] ? redact(changes[part]) : undefined;
  await target.pulls.edit(number, { title: changed("title"), description: changed("description") });
}
