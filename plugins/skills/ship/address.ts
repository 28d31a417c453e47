import { changedPaths } from "larch/internal";
import { type ReviewThread, type Run, redact, renderPrompt, untrusted } from "larch/plugin";
import { verifyShipment } from "./evidence.ts";
import addressPrompt from "./prompts/address.md" with { type: "text" };
import { push } from "./push.ts";
import { goalOf, type Shipment } from "./shipment.ts";

const THREADS_PER_CALL = 25;
const MAX_THREAD_LENGTH = 8000;
const ANSWER = "answer v1";

interface Request {
  thread: number;
  path?: string;
  /** Names the comment that is answered, so that a later comment gets an answer of its own. */
  marker: string;
  text: string;
}

interface Answer {
  text: string;
  isChanged?: boolean;
}

/** Has the fixer deal with the open threads, and answers each once its fix is pushed. Gives how many there were. */
export async function address(run: Run, shipment: Shipment, number: number): Promise<number> {
  const { tree, target, input } = shipment;
  const requests = await run.step("threads", () => unanswered(shipment, number));
  for (let at = 0; at < requests.length; at += THREADS_PER_CALL) {
    const batch = requests.slice(at, at + THREADS_PER_CALL);
    const part = run.scope(`from-${at + 1}`);
    const goal = goalOf(shipment);
    const threads = batch
      .map(({ text }, index) => `## T${index + 1}\n\n${untrusted("review thread", text)}`)
      .join("\n\n");
    const prompt = renderPrompt(addressPrompt, { goal: untrusted("what the branch is for", goal), threads });
    await part.setUp(tree);
    const before = tree.head;
    const { commit, reply } = await part.change("fix", { role: "fixer", tree, prompt });
    if (commit && !(await deliver(part, shipment))) return at;
    const answers = splitAnswers(reply.summary);
    const footer = commit ? `The branch is now at ${tree.head}.` : "No code was changed.";
    for (const [index, { thread, marker }] of batch.entries()) {
      const text = redact(`${answers.get(index + 1)?.text ?? reply.summary}\n\n${footer}`);
      await part.step(`answer-${thread}`, () => target.reviews.reply(number, thread, marker, text));
    }
    if (!commit || !input.resolve) continue;
    await part.step("resolve", async () => {
      const paths = await changedPaths(shipment.repository, before, commit);
      // Where the fixer does not say, the thread's file does.
      const isMended = ({ path = "" }: Request, answer?: Answer) =>
        answer && (answer.isChanged ?? paths.includes(path));
      await resolve(
        part,
        shipment,
        number,
        batch.filter((request, at) => isMended(request, answers.get(at + 1))),
      );
    });
  }
  return requests.length;
}

/** The open threads in which someone who is heard has the last word. */
export async function unanswered(shipment: Shipment, number: number): Promise<Request[]> {
  const threads = await shipment.target.reviews.unresolved(number);
  return (await Promise.all(threads.map((thread) => requestIn(shipment, thread)))).flat();
}

/** Gives false where the fix did not reach the pull request. */
export async function deliver(run: Run, shipment: Shipment): Promise<boolean> {
  await verifyShipment(run, shipment);
  await run.skill("run-log", { tree: shipment.tree });
  if ((await push(run, shipment)).delivered) return true;
  const loss = "The branch was merged or rewritten meanwhile, so its threads stay unanswered.";
  await run.step("lost", () => run.warn(loss));
  return false;
}

async function resolve(run: Run, { target }: Shipment, number: number, mended: Request[]): Promise<void> {
  for (const { thread } of mended) {
    if (await target.reviews.resolve(number, thread)) continue;
    return run.warn(`This ${target.title} does not let larch resolve threads, so the mended ones stay open.`);
  }
}

/** The paragraphs of a summary, by the number in their label: `T2: …` or `T2 (changed): …`. */
export function splitAnswers(summary: string): Map<number, Answer> {
  const labels = [...summary.matchAll(/^[-* ]{0,4}T(\d+)\**(?: ?\(((?:un)?changed)\))?\**:\**/gim)];
  return new Map(
    labels.map(({ 0: label, 1: digits, 2: state, index }, at) => {
      const text = summary.slice(index + label.length, labels[at + 1]?.index).trim();
      return [Number(digits), { text, isChanged: state ? state.toLowerCase() === "changed" : undefined }];
    }),
  );
}

/** What strangers wrote never reaches the fixer, even in a thread that a maintainer has joined. */
async function requestIn({ target }: Shipment, thread: ReviewThread): Promise<Request[]> {
  const { people } = target.pulls;
  const heard = [];
  for (const comment of thread.comments) {
    const { marker, author } = comment;
    if (marker || people.isTrustedBot(author) || (await people.trusts(author))) heard.push(comment);
  }
  const last = heard.at(-1);
  if (!last || last.marker?.startsWith(ANSWER)) return [];
  const said = heard.map(({ author, text }) => `${author} wrote:\n${text}`).join("\n\n");
  const place = `${thread.path}${thread.line ? `:${thread.line}` : ""}\n${thread.hunk.split("\n").slice(-12).join("\n")}`;
  return [
    {
      thread: thread.id,
      path: thread.path,
      marker: `${ANSWER} ${last.id}`,
      text: `${place}\n\n${said.slice(-MAX_THREAD_LENGTH)}`,
    },
  ];
}
