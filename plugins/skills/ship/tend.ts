// Under `--tend` a run stays with its pull request: each resume sees to what people have asked for since.
import { CHANGE_REQUEST, NEEDS_PERSON, revive, takeStock } from "larch/internal";
import { type Pull, type Run, redact, renderPrompt, stalled, untrusted } from "larch/plugin";
import { address, deliver, unanswered } from "./address.ts";
import { showEvidence } from "./description.ts";
import { forkPoint, isUnchecked, verifyShipment } from "./evidence.ts";
import requestPrompt from "./prompts/request.md" with { type: "text" };
import { goalOf, type Shipment } from "./shipment.ts";

const MAX_REQUEST_LENGTH = 16_000;

export interface Chore {
  next: "chore";
  kind: "threads" | "request" | "checks";
  request?: { id: string; words: string };
}

/** Live state: call it inside a step. `heard` names the requests that were dealt with. */
export async function findChore(shipment: Shipment, number: number, heard: string[] = []): Promise<Chore | undefined> {
  if (!shipment.input.tend) return undefined;
  const request = (await requestsOn(shipment, number)).find(({ id }) => !heard.includes(id));
  if (request) return { next: "chore", kind: "request", request };
  return (await unanswered(shipment, number)).length > 0 ? { next: "chore", kind: "threads" } : undefined;
}

/** Those that a watcher has passed on, and each reviewer's standing demand for changes. */
async function requestsOn({ target: { pulls, reviews } }: Shipment, number: number) {
  const { people } = pulls;
  const requests: { id: string; words: string }[] = [];
  for (const { id, marker, author, text } of await pulls.comments.list(number)) {
    if (
      marker?.startsWith(CHANGE_REQUEST) &&
      (author === (await people.account()) || (await people.hasWriteAccess(author)))
    )
      requests.push({ id: `comment ${id}`, words: revive(text) });
  }
  const verdicts = (await reviews.list(number)).filter(({ verdict }) => verdict !== "commented");
  for (const { id, author, text, verdict } of new Map(verdicts.map((one) => [one.author, one])).values()) {
    if (verdict !== "changes_requested" || !text) continue;
    if (people.isTrustedBot(author) || (await people.hasWriteAccess(author)))
      requests.push({ id: `review ${id}`, words: text });
  }
  return requests;
}

export async function doChore(run: Run, shipment: Shipment, number: number, chore: Chore, round: number) {
  const { tree, target, dossier } = shipment;
  if (chore.kind === "threads") return void (await address(run, shipment, number));
  if (chore.kind === "checks") {
    await verifyShipment(run, shipment, { base: await forkPoint(run, shipment), repair: false });
    return takeStock(run, "stock", dossier, tree);
  }
  const prompt = renderPrompt(requestPrompt, {
    base: await forkPoint(run, shipment),
    goal: untrusted("what the branch is for", goalOf(shipment)),
    request: untrusted("request", (chore.request?.words ?? "").slice(0, MAX_REQUEST_LENGTH).toWellFormed()),
  });
  await run.setUp(tree);
  const { commit, reply } = await run.change("fix", { role: "fixer", tree, prompt });
  if (commit && !(await deliver(run, shipment))) return;
  const text = redact(`${reply.summary}\n\n${commit ? `The branch is now at ${tree.head}.` : "No code was changed."}`);
  const marker = `request v1 run=${run.id} round=${round}`;
  await run.step("answer", async () => void (await target.pulls.comments.once(number, marker, text)));
}

/** Thrown from the step that watches, the stall leaves nothing in the journal, so a resume only looks again. */
export async function awaitPeople(run: Run, shipment: Shipment, { number, url }: Pull): Promise<Chore> {
  // After a rebase with no CI, nothing has run on this commit.
  if (shipment.dossier.checks && isUnchecked(shipment)) return { next: "chore", kind: "checks" };
  await showEvidence(run, shipment, number);
  const cause = `#${number} is open, and waits for a person to review and merge it.`;
  throw stalled({ class: NEEDS_PERSON, code: "PULL_REQUEST_OPEN", cause, hint: `See ${url}.` });
}
