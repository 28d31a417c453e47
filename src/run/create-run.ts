import * as v from "valibot";
import { sumUsage } from "../agent/usage.ts";
import type { AgentCall, Answer, CheckResult, Gate, Run, Skill, Tree } from "../api/index.ts";
import { defaultsOf } from "../arguments/parse.ts";
import { callAgent } from "../calls/call-agent.ts";
import { verify } from "../checks/verify.ts";
import { defuse } from "../forge/outgoing.ts";
import { type Part, resultKey } from "../journal/parts.ts";
import type { GateAnswer } from "../outcome/gate.ts";
import { atGate, atStall, interrupted } from "../outcome/parking.ts";
import { holdPanel } from "../panel/calls/panel.ts";
import { holdVote } from "../panel/calls/vote.ts";
import type { PublicText } from "../safety/redact.ts";
import { endWriting } from "../trees/tree-folder.ts";
import { makeChange } from "../writers/change.ts";
import type { Context } from "./context.ts";
import { partOfRoutine, partOfSkill } from "./parts.ts";

/** Calls of these roles are never paid for twice, whatever an upgrade changes. */
const AUTHORS = ["coder", "drafter"];

/** The plugin API's `Run` for a skill, with `prefix` before each of its keys. */
export function createRun(context: Context, skill: Skill, prefix = ""): Run {
  const { session, trees, programs } = context;
  const { host, journal, record } = session;
  const keyOf = (name: string): string => `${prefix}${name}`;
  const scope = (name: string, own = skill): Run => createRun(context, own, `${keyOf(name)}/`);

  const call = async <Reply>(name: string, request: AgentCall<Reply>): Promise<Answer<Reply>> => {
    const key = keyOf(name);
    const isAuthor = AUTHORS.includes(request.role);
    if (isAuthor) journal.keep(key);
    if (isAuthor || request.access === "write") journal.noteWriting(key);
    // A reply that an earlier release stored gets the keys that its schema has gained since.
    const reply = isAuthor ? v.union([request.reply, v.unknown()]) : request.reply;
    const schema = skill.keeps && v.looseObject({ reply });
    return journal.step(key, (entry) => callAgent(context, key, request, entry), { schema });
  };

  /** A routine whose result is stored, and is good under every later revision. */
  const settle = async <Value>(name: string, part: Part, work: (run: Run) => Promise<Value>): Promise<Value> => {
    const key = resultKey(`${keyOf(name)}/`);
    await journal.enter(`${keyOf(name)}/`, { ...part, resultKey: key, resultLasts: true });
    return journal.step(key, () => work(scope(name)), { quiet: true });
  };

  const consult = <Choice extends string>(name: string, gate: Gate<Choice>) => {
    journal.keepAnswer(keyOf(name));
    return journal.step(keyOf(name), async (): Promise<GateAnswer> => {
      if (!host.interactive) throw atGate(record.id, keyOf(name), name, gate);
      session.log({ type: "wait", reason: `for an answer: ${gate.question}` });
      const answer = await host.screen.ask(gate, session.signal, record.id);
      session.log({ type: "wait", reason: null });
      if (!answer) throw interrupted(record.id);
      return answer;
    }) as Promise<GateAnswer & { choice: Choice }>;
  };

  const runSkill = async <Output>(name: string, given: object = {}, { as = name } = {}): Promise<Output> => {
    const inner = await host.registry.command(name);
    if (inner.kind !== "skill") throw new Error(`${name} is no skill: reach it with invoke().`);
    const input = { ...defaultsOf(inner.args), ...given };
    await journal.enter(`${keyOf(as)}/`, partOfSkill(inner, given, keyOf(as)));
    return journal.step(keyOf(as), async () => (await inner.run(scope(as, inner), input)) as Output);
  };

  const writeTo = async <Value>(key: string, tree: Tree, work: () => Value | Promise<Value>): Promise<Value> => {
    const folder = trees.folderOf(tree);
    const isNew = !journal.isFinished(key);
    const value = await journal.step(key, async () => {
      await programs.prepare(key, tree);
      folder.beginWriting();
      const result = await Promise.try(work).catch(async (error) => {
        await folder.setAside();
        throw error;
      });
      await folder.capture();
      return result;
    });
    if (isNew) endWriting(folder);
    return value;
  };

  const commit = async (name: string, tree: Tree, message: PublicText, globs: string[] = []) => {
    const result = await journal.step(keyOf(name), () => programs.commit(keyOf(name), tree, defuse(message), globs));
    await trees.folderOf(tree).settleBranch();
    return result;
  };

  const run: Run = {
    ...host,
    signal: session.signal,
    info: session.info,
    warn: session.warn,
    id: record.id,
    options: record.options,
    scope,
    step: (name, work, { tree, schema } = {}) =>
      tree ? writeTo(keyOf(name), tree, work) : journal.step(keyOf(name), () => work(), { schema }),
    call,
    agent: async (name, request) => (await call(name, request)).reply,
    panel: (name, request) => settle(name, partOfRoutine("panel", request), (own) => holdPanel(own, request)),
    vote: (name, request) => settle(name, partOfRoutine("vote", request), (own) => holdVote(own, request)),
    consult,
    gate: async (name, gate) => (await consult(name, gate)).choice,
    async stall(name, stall) {
      journal.keepAnswer(keyOf(name));
      await journal.step(keyOf(name), () => Promise.reject(atStall(keyOf(name), stall)));
    },
    skill: runSkill,
    worktree: (branch, options = {}) => trees.worktree(keyOf(`worktree/${branch}`), branch, options),
    snapshot: (name, at) => trees.snapshot(keyOf(name), at),
    async setUp(tree) {
      // In a replay the setup waits until something runs in the tree, which may be never.
      programs.needSetup(tree);
      const key = `setup/${tree.name}`;
      journal.keep(key);
      if (!journal.isFinished(key)) await journal.step(key, () => programs.prepare(key, tree));
    },
    checks: (name, tree, commands) =>
      journal.step(keyOf(name), async () => {
        const results: CheckResult[] = [];
        const all = commands ?? (await programs.commandsOf(tree)).checks;
        // With nothing to run there is no need of `setup`, but the user's own commits are still taken up.
        await (all.length > 0 ? programs.prepare(keyOf(name), tree) : trees.folderOf(tree).sync());
        for (const command of all) results.push(await programs.check(keyOf(name), tree, command));
        return results;
      }),
    tryHooks: (tree) => programs.tryHooks(keyOf("hooks"), tree),
    exec: (tree, spec, access = "write") => programs.exec(keyOf("exec"), tree, spec, access),
    commit: (name, tree, message) => commit(name, tree, message),
    async change(name, request) {
      // What follows a coder's reply, up to its commit, cannot be done again without the coder.
      await journal.enter(`${keyOf(name)}/`, partOfRoutine("change", request, request.role === "coder" ? ["*"] : []));
      const { tree } = request;
      return makeChange(scope(name), request, {
        commit: (step, message) => commit(`${name}/${step}`, tree, message, request.protected),
        async commands() {
          const { setup, checks } = await programs.commandsOf(tree);
          return { checks, setup: journal.isFinished(`setup/${tree.name}`) ? setup : undefined };
        },
      });
    },
    async verify(name, tree, goal, options = {}) {
      await journal.enter(`${keyOf(name)}/`, partOfRoutine("verify", { tree, goal, ...options }));
      const { base = tree.base } = options;
      return verify(scope(name), { context, root: createRun(context, skill), tree, goal, ...options, base });
    },
    async reset(name, tree, state) {
      const folder = trees.folderOf(tree);
      await journal.step(keyOf(name), () => folder.moveTo(state), { quiet: true });
      await folder.settleBranch();
    },
    async discard(tree, { branch } = {}) {
      await trees.remove(tree);
      if (branch && tree.branch) await (await host.repository()).deleteRef(`refs/heads/${tree.branch}`);
    },
    wait: session.wait,
    report: (fields) => void Object.assign(session.reported, fields),
    record: session.log,
    usage: () => sumUsage(session.calls),
  };
  return run;
}
