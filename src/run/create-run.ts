import { sumUsage } from "../agent/usage.ts";
import type { AgentCall, CheckResult, Gate, Run, Tree } from "../api/index.ts";
import { defaultsOf } from "../arguments/parse.ts";
import { callAgent } from "../calls/call-agent.ts";
import { verify } from "../checks/verify.ts";
import { defuse } from "../forge/outgoing.ts";
import type { GateAnswer } from "../outcome/gate.ts";
import { atGate, atStall, interrupted } from "../outcome/parking.ts";
import { holdPanel } from "../panel/calls/panel.ts";
import { holdVote } from "../panel/calls/vote.ts";
import type { PublicText } from "../safety/redact.ts";
import { endWriting } from "../trees/tree-folder.ts";
import { makeChange } from "../writers/change.ts";
import type { Context } from "./context.ts";

/** The plugin API's `Run`, with `prefix` before each of its keys. */
export function createRun(context: Context, prefix = ""): Run {
  const { session, trees, programs } = context;
  const { host, journal, record } = session;
  const keyOf = (name: string): string => `${prefix}${name}`;
  const scope = (name: string): Run => createRun(context, `${keyOf(name)}/`);

  const call = <Reply>(name: string, request: AgentCall<Reply>) =>
    journal.step(keyOf(name), (entry) => callAgent(context, keyOf(name), request, entry));

  const consult = <Choice extends string>(name: string, gate: Gate<Choice>) =>
    journal.step(keyOf(name), async (): Promise<GateAnswer> => {
      if (!host.interactive) throw atGate(record.id, keyOf(name), name, gate);
      session.log({ type: "wait", reason: `for an answer: ${gate.question}` });
      const answer = await host.screen.ask(gate, session.signal, record.id);
      session.log({ type: "wait", reason: null });
      if (!answer) throw interrupted(record.id);
      return answer;
    }) as Promise<GateAnswer & { choice: Choice }>;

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
    step: (name, work, { tree } = {}) =>
      tree ? writeTo(keyOf(name), tree, work) : journal.step(keyOf(name), () => work()),
    call,
    agent: async (name, request) => (await call(name, request)).reply,
    panel: (name, request) => holdPanel(scope(name), request),
    vote: (name, request) => holdVote(scope(name), request),
    consult,
    gate: async (name, gate) => (await consult(name, gate)).choice,
    async stall(name, stall) {
      await journal.step(keyOf(name), () => Promise.reject(atStall(keyOf(name), stall)));
    },
    skill: <Output>(name: string, input: object = {}, { as = name } = {}) =>
      journal.step(keyOf(as), async () => {
        const skill = await host.registry.command(name);
        if (skill.kind !== "skill") throw new Error(`${name} is no skill: reach it with invoke().`);
        return (await skill.run(scope(as), { ...defaultsOf(skill.args), ...input })) as Output;
      }),
    worktree: (branch, options = {}) => trees.worktree(keyOf(`worktree/${branch}`), branch, options),
    snapshot: (name, at) => trees.snapshot(keyOf(name), at),
    async setUp(tree) {
      // In a replay the setup waits until something runs in the tree, which may be never.
      programs.needSetup(tree);
      const key = `setup/${tree.name}`;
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
    exec: (tree, spec, access = "write") => programs.exec(keyOf("exec"), tree, spec, access),
    commit: (name, tree, message) => commit(name, tree, message),
    change: (name, request) =>
      makeChange(scope(name), request, (step, message) =>
        commit(`${name}/${step}`, request.tree, message, request.protected),
      ),
    verify: (name, tree, goal, options = {}) =>
      verify(scope(name), { context, root: createRun(context), tree, goal, ...options }),
    async reset(name, tree, state) {
      const folder = trees.folderOf(tree);
      await journal.step(keyOf(name), () => folder.moveTo(state), { quiet: true });
      await folder.settleBranch();
    },
    async discard(tree, { branch } = {}) {
      await trees.folderOf(tree).remove();
      if (branch && tree.branch) await (await host.repository()).deleteRef(`refs/heads/${tree.branch}`);
    },
    wait: session.wait,
    report: (fields) => void Object.assign(session.reported, fields),
    record: session.log,
    usage: () => sumUsage(session.calls),
  };
  return run;
}
