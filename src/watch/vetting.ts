// Whether someone with write access stands behind an issue's label, and behind its wording.
import { sha256 } from "../base/text.ts";
import { readBlock } from "../forge/blocks.ts";
import { withoutMarkers } from "../forge/markers.ts";
import { splitTitle } from "../forge/titles.ts";
import type { Forge, Issue, People } from "../forge/types.ts";
import type { Watcher } from "./context.ts";
import type { Task, Wording } from "./state.ts";

/** When the label was set, if it counts. Otherwise, why it does not. */
export async function vetLabel({ forge, options }: Watcher, number: number): Promise<number | string> {
  const events = await forge.issues.labelEvents(number);
  const last = events?.findLast(({ label }) => isSame(label, options.label));
  if (last?.action !== "added") return `${forge.title} does not say who set its label.`;
  if (await forge.hasWriteAccess(last.by)) return Date.parse(last.at);
  return `${forge.title} does not say that ${last.by}, who set its label, has write access.`;
}

/** Sets `task.edited` where an outsider may have changed the issue since it was vetted, and clears it otherwise. */
export async function vetWording(forge: Forge, task: Task, issue: Issue, { withPlan = true } = {}): Promise<void> {
  const { vetted, edited } = task;
  const now = wordingOf(issue);
  const isAs = (known?: Wording): boolean => PARTS.every((part) => known?.[part] === now[part]);
  if (isAs(edited)) return;
  const since = vetted?.since ?? task.labelledAt;
  const hasChanged = (part: (typeof PARTS)[number]): boolean => vetted?.[part] !== now[part];

  const isSuspect = async (part: "title" | "body"): Promise<boolean> => {
    const all = await forge.issues.edits(issue.number, part);
    // Where the forge does not say who, only the author can be an outsider, and any update may be their edit.
    if (!all) return task.isOutsiders === true && (vetted !== undefined || !(Date.parse(issue.updatedAt) <= since));
    // GitHub lists an edited body's first wording as an edit too.
    const edits = all.filter(({ at }, index) => index > 0 || part === "title" || at !== issue.createdAt);
    const editors = new Set(edits.filter(({ at }) => !(Date.parse(at) < since)).map(({ by }) => by));
    if (vetted && editors.size === 0) return task.isOutsiders === true;
    for (const editor of editors) if (!(await isInsider(forge, editor))) return true;
    return false;
  };
  const isEdited =
    (hasChanged("title") && (await isSuspect("title"))) ||
    (hasChanged("body") && (await isSuspect("body"))) ||
    (withPlan && vetted !== undefined && hasChanged("plan") && !(await forge.issues.hasTrustedBody(issue)));
  task.edited = isEdited ? now : undefined;
  if (!isEdited) task.vetted = { ...now, since, plan: withPlan ? now.plan : (vetted?.plan ?? now.plan) };
}

export async function isInsider(people: People, login: string): Promise<boolean> {
  return login === (await people.account()) || people.hasWriteAccess(login);
}

const PARTS = ["title", "body", "plan"] as const;

/** What larch itself writes, a prefix or a plan, leaves the title and the body as they were. */
function wordingOf({ title, body, updatedAt }: Issue): Wording {
  const plan = readBlock(body, "plan");
  const digest = (text: string): string => sha256(text).slice(0, 32);
  return {
    since: Date.parse(updatedAt) + 1,
    // A prefix can push the end of a long title past the forge's limit.
    title: digest([...splitTitle(title).text].slice(0, 240).join("")),
    body: digest(withoutMarkers(plan.status === "malformed" ? body : plan.rest)),
    plan: digest(plan.status === "found" ? plan.content : ""),
  };
}

function isSame(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
