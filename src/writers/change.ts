import type { Change, ChangeRequest, Run } from "../api/index.ts";
import { FixerReply, WriterReply } from "../api/writer-reply.ts";
import { NEEDS_PERSON, refusal, type Stall } from "../base/errors.ts";
import { excerpt, printable } from "../base/text.ts";
import { changedPaths } from "../git/ancestry.ts";
import { gistOf } from "../git/hooks.ts";
import type { CommitProblem } from "../git/types.ts";
import { readGuidelines } from "../memory/guidelines.ts";
import { filesNamedIn } from "../memory/read.ts";
import { renderPrompt, untrusted } from "../safety/prompt.ts";
import { ignoredSources } from "./ignored.ts";
import { type Commit, commitWithDecisions, joinReplies } from "./message.ts";
import againPrompt from "./prompts/again.md" with { type: "text" };
import checksPrompt from "./prompts/checks.md" with { type: "text" };
import fixesPrompt from "./prompts/fixes.md" with { type: "text" };
import guidelinesPrompt from "./prompts/guidelines.md" with { type: "text" };
import ignoredPrompt from "./prompts/ignored.md" with { type: "text" };
import writerPrompt from "./prompts/writer.md" with { type: "text" };

const SALVAGED: WriterReply = {
  status: "complete",
  summary: "The agent changed files, but gave no usable account of them.",
  commit_message: "",
  questions: [],
  out_of_scope: [],
  decisions: [],
};

/** What a change needs of its run, beside the plugin API. */
export interface Workshop {
  commit: Commit;
  /** The tree's checks, and its `setup` where that has run. */
  commands(): Promise<{ setup?: string; checks: string[] }>;
}

export async function makeChange(run: Run, request: ChangeRequest, { commit, commands }: Workshop): Promise<Change> {
  const { role, tree, vendor, required, findings = [] } = request;
  const start = { head: tree.head, checkpoint: tree.checkpoint };
  const briefing = await run.step("briefing", async () => brief(run, request, await commands()));
  const began = await run.step("began", () => Date.now());
  const schema = findings.length > 0 ? FixerReply : WriterReply;
  const replies: WriterReply[] = [];
  const remarks: string[] = [];
  let [reminded, sentBack] = [false, false];

  for (let turn = 1; ; turn++) {
    const named = (name: string): string => (turn === 1 ? name : `${name}-${turn}`);
    const again = remarks.length > 0 ? `\n\n${renderPrompt(againPrompt, { remarks: remarks.join("\n\n") })}` : "";
    const call = { role, tree, vendor, prompt: briefing + again, reply: schema, salvage: SALVAGED };
    replies.push(await run.agent(named(role), { ...call, access: "write" }));
    const { fixes, ...reply }: WriterReply & Partial<FixerReply> = joinReplies(replies);
    // From here on, a watcher posts none of this writer's words.
    if (reply.out_of_scope.some(({ focus }) => focus === "security"))
      run.record({ type: "fact", name: "security_remark", value: role });

    if (reply.status === "needs_answers") {
      remarks.push(await askUser(run, named("questions"), role, reply));
      continue;
    }
    if (reply.status === "bailed") {
      if (!required) {
        await run.reset("undo", tree, {
          head: tree.head,
          checkpoint: tree.head === start.head ? start.checkpoint : tree.head,
        });
        return { reply, fixes };
      }
      await run.stall(named("bailed"), gaveNothing("WRITER_BAILED", `The ${role} gave up`, reply));
      remarks.push(
        `You gave up, and the user wants you to try again. You had said:\n${untrusted("summary", reply.summary)}`,
      );
      continue;
    }

    const paths = await run.step(named("paths"), async () =>
      changedPaths(await run.repository(), tree.head, tree.checkpoint),
    );
    const missing = reminded ? [] : await findMissing(run, named("ignored"), request, { paths, began });
    if (missing.length > 0) {
      reminded = true;
      remarks.push(...missing);
      continue;
    }
    if (request.commit === false) return { reply };

    const result = await commitWithDecisions(run, named("commit"), { request, reply, paths }, commit);
    if (result.status === "committed") return { reply, fixes, commit: result.commit };
    if (result.status === "empty") {
      if (!required) return { reply, fixes };
      await run.stall(named("empty"), gaveNothing("EMPTY_CHANGE", `The ${role} changed nothing`, reply));
      remarks.push("You changed no file, and the user wants you to try again.");
      continue;
    }
    if (sentBack) await run.stall(named("refused"), refusedCommit(result.problems));
    sentBack = true;
    const problems = untrusted("reasons", result.problems.map(({ message }) => message).join("\n"));
    remarks.push(`larch could not commit your work. Mend each of these:\n${problems}`);
  }
}

/** What the writer must be told before its work is committed. */
async function findMissing(run: Run, name: string, request: ChangeRequest, work: { paths: string[]; began: number }) {
  const ignored =
    request.commit === false ? [] : await run.step(name, () => ignoredSources(run, request.tree, work.began));
  const files = untrusted("files", ignored.join("\n"));
  return [
    request.incomplete?.(work.paths) ?? [],
    ignored.length > 0 ? renderPrompt(ignoredPrompt, { files }) : [],
  ].flat();
}

async function brief(
  run: Run,
  request: ChangeRequest,
  commands: { setup?: string; checks: string[] },
): Promise<string> {
  const { tree, prompt, protected: frozen = [], findings = [] } = request;
  const [repository, config, memory] = await Promise.all([run.repository(), run.config(), run.memory()]);
  const files = await changedPaths(repository, tree.base, tree.checkpoint);
  const [guidelines, recalled] = await Promise.all([
    repository
      .listFiles(tree.base)
      .then((all) => readGuidelines(repository, tree.base, [...files, ...filesNamedIn(prompt, all)])),
    memory.recall({ at: tree.head, files, text: prompt }),
  ]);
  const globs = [...config.repository.protected, ...frozen].map((glob) => JSON.stringify(glob));
  const context = [
    guidelines && renderPrompt(guidelinesPrompt, { guidelines: untrusted("guidelines", guidelines) }),
    recalled,
    commands.checks.length > 0 &&
      request.commit !== false &&
      renderPrompt(checksPrompt, {
        setup: commands.setup ? "The project's `setup` has run here, so its dependencies are installed. " : "",
        checks: untrusted("checks", commands.checks.join("\n")),
      }),
  ];
  return renderPrompt(writerPrompt, {
    protected: globs.length > 0 ? `\n- Do not touch these protected paths: ${globs.join(", ")}.` : "",
    fixes: findings.length > 0 ? `\n${renderPrompt(fixesPrompt, { ids: findings.join(", ") }).trimEnd()}` : "",
    context: context.filter(Boolean).join("\n\n").trim(),
    job: prompt.trim(),
  });
}

async function askUser(run: Run, name: string, role: string, { questions, summary }: WriterReply): Promise<string> {
  const asked = printable((questions.length > 0 ? questions : [summary]).join("\n"));
  const { choice, note = "" } = await run.consult(name, {
    question: `The ${role} asks: ${asked}`,
    choices: ["answer", "proceed", "cancel"],
    meanings: {
      answer: "Answer in your own words.",
      proceed: `Leave it to the ${role}'s judgement.`,
      cancel: "End the run.",
    },
    withNote: ["answer"],
  });
  if (choice === "cancel")
    throw refusal("CANCELLED", `Cancelled at the ${role}'s question.`, "Start anew with a fuller task.");
  const answer =
    choice === "answer" ? `The user answered:\n${untrusted("answer", note)}` : "The user leaves it to your judgement.";
  return `You asked:\n${untrusted("questions", asked)}\n${answer}`;
}

function gaveNothing(code: string, what: string, { summary }: WriterReply): Stall {
  const hint = "Tell it more with --note TEXT.";
  return { class: "vendor", code, cause: `${what}: ${excerpt(summary, 300)}`, hint, tail: summary };
}

function refusedCommit(problems: CommitProblem[]): Stall {
  const isStray = problems.some(({ gate }) => gate === "stray");
  const wayBack = isStray ? " If such files belong, name them under allow_files in larch.toml, and start anew." : "";
  const { gate, message = "" } = problems[0] ?? {};
  const why = gate === "hook" ? `${message.split("\n", 1)[0]} ${gistOf(message)}` : excerpt(message, 300);
  return {
    class: NEEDS_PERSON,
    code: "COMMIT_REFUSED",
    cause: `The change cannot be committed: ${why}`,
    hint: `The work is kept, and a resume sends the agent back; steer it with --note TEXT.${wayBack}`,
    tail: problems.map(({ message }) => message).join("\n"),
  };
}
