// A command that uses the host, the repository, GitHub, decision memory and the stored runs.
import {
  createDecision,
  defineCommand,
  type Host,
  hasCode,
  plural,
  redact,
  renderTable,
  runProcess,
} from "larch/plugin";

export default defineCommand({
  name: "inventory",
  description: "Show what a host can reach",
  args: { file: { type: "positional", required: true }, loud: { type: "boolean" } },

  async run(host, { file, loud }) {
    const [repository, config, store] = await Promise.all([host.repository(), host.config(), host.store()]);
    const head = await repository.head();
    const runs = await store.list({ repository: repository.commonDir });
    const unknown = await host.findRun("none").catch((error) => hasCode(error, "UNKNOWN_RUN"));
    const { envelope } = await host.derive({ interactive: false }).invoke(["runs"]);
    const echoed = await runProcess({ argv: ["echo", file], cwd: host.cwd, env: host.env, signal: host.signal });
    if (loud) host.warn(`Found ${plural(runs.length, "run")}.`);
    return {
      outcome: "listed",
      display: renderTable([[host.version, host.dirs.config]]),
      branch: await repository.branch(),
      text: await repository.readFile(head, file),
      changed: (await repository.diff(head, "pipeline")).map(({ path }) => path),
      roles: config.roles,
      runs: runs.map(({ command, state }) => `${command} ${state}`),
      plugins: (await host.registry.plugins()).map(({ name, status }) => `${name} ${status}`),
      vendors: await host.vendorsFor("reader"),
      unknown,
      invoked: envelope.command,
      echoed: echoed.stdout,
      ...(await remember(host, head, file)),
      ...(await comment(host)),
    };
  },
});

async function remember(host: Host, head: string, path: string) {
  const memory = await host.memory();
  await memory.note(head, [createDecision({ intent: "Keep it small", files: [path] })]);
  const { decisions } = await memory.why({ path });
  return { intents: decisions.map(({ intent }) => intent), pending: await memory.journal.entries() };
}

async function comment(host: Host) {
  const forge = await host.forge();
  const issues = await forge.issues.list({ state: "open" });
  const number = issues.at(-1)?.number ?? 0;
  await forge.comments.once(number, "inventory v1", redact("Counted."));
  return {
    base: (await forge.info()).defaultBranch,
    titles: issues.map(({ title }) => title),
    comments: (await forge.comments.list(number)).map(({ text }) => text.trim()),
  };
}
