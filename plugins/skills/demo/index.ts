import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RUN_FLAGS } from "larch/internal";
import { defineCommand, type Env, excerpt, LarchError, runProcess } from "larch/plugin";
import { START, TASK } from "./sample.ts";

const LABEL = "The agents in this demo are scripted: no model is called, and nothing is paid. All else is real.";

export default defineCommand({
  name: "demo",
  description: "Run the real pipeline and sandbox on a sample repository, with scripted agents. It needs no key",
  args: { "no-sandbox": RUN_FLAGS["no-sandbox"] },

  async run(host, args) {
    host.info(LABEL);
    const folder = await realpath(await mkdtemp(join(tmpdir(), "larch-demo-")));
    const [cwd, home] = [join(folder, "sample"), join(folder, "larch")];
    // The user's own settings, such as commit signing, must not reach the sample.
    const own = Object.entries(host.env).filter(([name]) => !/^(?:GIT|LARCH)_/.test(name));
    const env = {
      ...Object.fromEntries(own),
      LARCH_HOME: home,
      GIT_CONFIG_GLOBAL: join(home, "gitconfig"),
      GIT_CONFIG_NOSYSTEM: "1",
    };
    const agent = JSON.stringify([process.execPath, "demo-agent"]);
    await Bun.write(
      join(home, "config.toml"),
      `[roles]\ndefault = ["scripted"]\n[vendors.scripted]\ntype = "command"\nargv = ${agent}\n`,
    );
    await Bun.write(env.GIT_CONFIG_GLOBAL, "[user]\nname = larch demo\nemail = demo@larch.invalid\n");
    await makeSample(cwd, env);

    const flags = args["no-sandbox"] ? ["--no-sandbox"] : [];
    const { envelope, exit, display } = await host.derive({ cwd, env }).invoke(["implement", TASK, ...flags]);
    const result = { ...envelope, command: "demo", exit, scripted: true };
    if (envelope.run === null) {
      await rm(folder, { recursive: true });
      return { ...result, hint: envelope.hint ?? undefined };
    }
    const look = `cd ${Bun.$.escape(cwd)} && git log -p ${envelope.branch} && LARCH_HOME=../larch larch report`;
    const resume = `LARCH_HOME=${Bun.$.escape(home)} larch resume`;
    const hint =
      exit === 0
        ? `Look around: ${look}\nThen, in a repository of yours: larch doctor`
        : envelope.hint?.replace("larch resume", () => resume);
    return { ...result, hint, display: display && `${display}\n${LABEL}`, repository: cwd, larch_home: home };
  },
});

async function makeSample(cwd: string, env: Env): Promise<void> {
  for (const [name, content] of Object.entries(START)) await Bun.write(join(cwd, name), content);
  for (const args of [
    ["init", "-b", "main"],
    ["add", "."],
    ["commit", "-m", "Add tidy.sh"],
  ]) {
    const { status, stderr } = await runProcess({ argv: ["git", ...args], cwd, env });
    if (status !== 0)
      throw new LarchError("GIT_FAILED", `Cannot make the sample: ${excerpt(stderr, 200)}`, "Run `larch doctor`.");
  }
}
