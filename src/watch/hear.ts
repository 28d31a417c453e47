// Finding the commands among new comments, and deciding whose they are.
import { isForgeFault } from "../forge/faults.ts";
import { closedIssue } from "../forge/pulls.ts";
import { CHANGE_REQUEST } from "../forge/route.ts";
import type { Comment } from "../forge/types.ts";
import { redact } from "../safety/redact.ts";
import { claim, holderOf } from "./claims.ts";
import { type Command, readCommands } from "./commands.ts";
import { hasLabel, sideOf, type Thread, type Watcher } from "./context.ts";
import { type Heard, obey, type Reply, refuse, USAGE } from "./obey.ts";
import { newTask, type Task } from "./state.ts";

/** A new watcher reads so far back, since a job in CI starts only after the comment that calls for it. */
const FIRST_LOOK_MS = 3_600_000;
/** A comment can show up in the list after a later one. */
const OVERLAP_MS = 60_000;

/** `attempt` gives false where the work fails. Gives whether any command counted. */
export async function hearCommands(
  watcher: Watcher,
  attempt: (comment: string, work: () => Promise<void>) => Promise<boolean>,
) {
  const { state } = watcher;
  const born = Number(state.fact("born") ?? Date.now() - FIRST_LOOK_MS);
  if (!state.fact("born")) state.setFact("born", String(born));
  let hasCounted = false;

  for (const on of ["issue", "pull"] as const) {
    // It moves only when there is something new, so that GitHub can answer an idle poll with a 304.
    const since = Number(state.fact(`${on}-comments`) ?? born);
    const comments = await sideOf(watcher, { on }).comments.since(new Date(since));
    let [latest, isWhole] = [since, true];
    for (const comment of comments) {
      latest = Math.max(latest, Date.parse(comment.updatedAt) - OVERLAP_MS || 0);
      const key = `${on}-${comment.id}`;
      const commands = readCommands(comment.body);
      if (commands.length === 0 || state.hasHeard(key)) continue;
      const isDone = await attempt(key, async () => {
        const isOld = comment.edited && Date.parse(comment.createdAt ?? "") < born;
        const counted = !isOld && (await hear(watcher, { on, number: comment.number }, comment, commands));
        hasCounted ||= counted;
        state.markHeard(key);
      });
      isWhole &&= isDone;
    }
    if (isWhole && latest > since) state.setFact(`${on}-comments`, String(latest));
  }
  return hasCounted;
}

/** Strangers get no reply, or anyone could make larch post. Gives whether this watcher has replied. */
async function hear(watcher: Watcher, thread: Thread, comment: Comment, commands: Command[]): Promise<boolean> {
  const { host, forge, state } = watcher;
  const { comments, people } = sideOf(watcher, thread);
  const { id, author } = comment;
  if (!(await people.hasWriteAccess(author))) {
    host.warn(`#${thread.number}: a command does not count, as ${forge.title} does not say that ${author} may write.`);
    return false;
  }
  const subject = `reply v1 to=${id}`;
  const [command = { word: "" }] = commands;
  const isReview = command.word === "review" && thread.on === "pull";
  if ((await holderOf(watcher, thread, subject)) === "other") return false;
  const issue = isReview ? undefined : await issueOf(watcher, thread);
  if (issue && (await holderOf(watcher, { on: "issue", number: issue })) === "other") return false;

  const heard: Heard = { ...command, thread, comment, key: `${thread.on}-${id}` };
  const reply = await decide(watcher, heard, { isReview, issue, count: commands.length });
  const text = redact(`**larch**, to ${author}'s [command](${comment.url}): ${reply.text}`);
  if (!(await claim(watcher, thread, subject, text, reply.isRequest ? `${CHANGE_REQUEST} ` : ""))) return false;
  const key = `review-${id}`;
  if (isReview && reply.isTaken && !state.task(key)) {
    const task = newTask({ key, kind: "review", number: thread.number, title: "a review", active: true });
    state.save(task);
    watcher.tasks.set(key, task);
  }
  await comments.react(id, reply.isTaken ? "+1" : "confused").catch((error) => {
    if (!isForgeFault(error, "forbidden", "rejected")) throw error;
  });
  host.info(`#${thread.number}: /larch ${heard.word.slice(0, 40)} from ${author}. ${reply.text.split("\n")[0]}`);
  return true;
}

async function decide(watcher: Watcher, heard: Heard, facts: { isReview: boolean; issue?: number; count: number }) {
  const { comment, word, thread, key } = heard;
  const known: Task | undefined = watcher.tasks.get(String(facts.issue)) ?? watcher.state.task(String(facts.issue));
  const task = thread.on === "issue" || known?.pull === thread.number ? known : undefined;
  if (task?.last?.comment === key) return { text: task.last.reply, isTaken: true } satisfies Reply;
  if (comment.edited) return refuse("A command in an edited comment does not count. Write it in a new one.");
  if (facts.count > 1) return refuse("That comment holds more than one command. Write each in its own.");
  if (facts.isReview) return { text: "The panel will review this pull request.", isTaken: true } satisfies Reply;
  if (word === "review") return refuse("`/larch review` belongs on a pull request.");
  if (task?.active) return obey(watcher, task, heard);
  if (thread.on === "issue" && hasLabel(watcher, await watcher.forge.issues.get(thread.number)))
    return refuse("larch has no run here as yet. To keep it from starting one, take the label off.");
  const way = `To start one, give ${thread.on === "issue" ? "this" : "an"} issue the label \`${watcher.options.label}\`.`;
  return refuse(`larch has no run here. ${way}\n\n${USAGE}`);
}

async function issueOf({ forge, tasks }: Watcher, { on, number }: Thread): Promise<number | undefined> {
  if (on === "issue") return number;
  const own = [...tasks.values()].find(({ pull }) => pull === number);
  return own?.number ?? closedIssue(await forge.pulls.get(number));
}
