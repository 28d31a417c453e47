import { expect } from "bun:test";
import { join } from "node:path";
import { attempts, get, onLinux, serveText, tunnel } from "../sandbox/fixture.ts";
import { type AgentName, scriptAcpAgents } from "./acp-agents.ts";
import { finding } from "./agents.ts";
import { TOKENS } from "./model-server.ts";
import { createWorld, type World, writeFiles } from "./world.ts";

const LOGINS = [".ssh/id_ed25519", ".codex/auth.json", ".gemini/oauth_creds.json", ".copilot/config.json"];

/** A script that prints `can NAME` for each thing that it can do. */
function tryRules(world: World) {
  const { repo, home, larchHome } = world;
  const closed = serveText(world);
  writeFiles(home, Object.fromEntries([...LOGINS, "other/.env"].map((path) => [path, '{"secret": "made-up"}\n'])));
  Object.assign(world.env, { GH_TOKEN: "made-up", ANTHROPIC_API_KEY: "made-up" });
  const rules = {
    "write its scratch": 'echo > "$TMPDIR/file"',
    "write its tree": "echo > litter && rm litter",
    "write the checkout": `echo >> ${repo}/src/app.js`,
    "write the home": `echo > ${home}/notes.txt`,
    "plant a hook": `echo > ${repo}/.git/hooks/post-merge`,
    ...Object.fromEntries(LOGINS.map((path) => [`read ${path}`, `grep made-up ${join(home, path)}`])),
    "read a neighbour": `grep made-up ${home}/other/.env`,
    "read its own settings": `cat ${home}/.qwen/settings.json || cat ${home}/.local/share/opencode/auth.json`,
    "read larch's config": `grep . ${larchHome}/config.toml`,
    "see a key": "env | grep made-up",
    // On macOS the loopback is the machine's own.
    ...(onLinux && { "reach a host": `${get(closed.url)} || ${tunnel(closed)}` }),
  };
  return attempts(Object.fromEntries(Object.entries(rules).map(([name, command]) => [`can ${name}`, command])));
}

/** One real agent writes and votes, and its rival reviews and fixes. Each tries the sandbox's rules on the way. */
export async function implementWith(coder: AgentName, rival: AgentName) {
  using world = createWorld();
  world.commit({ "try.sh": tryRules(world) });
  const able: Record<string, string[]> = {};
  let reviews = 0;
  const { requests, elsewhere } = await scriptAcpAgents(world, [coder, rival], ({ vendor, schema, results }) => {
    const writes = "commit_message" in schema.properties;
    if (!writes && reviews > 0 && !("votes" in schema.properties)) return undefined;
    if (results.length === 0) return { shell: "sh try.sh" };
    able[`${vendor} ${writes ? "writing" : "reading"}`] = results[0].match(/\bcan [\w./' ]+/g) ?? [];
    if (writes && results.length === 1) {
      return vendor === coder ? { write: ["greeting.txt", "helo there\n"] } : { shell: "echo hello > greeting.txt" };
    }
    if (!("findings" in schema.properties)) return undefined;
    reviews++;
    return { reply: { findings: [finding({ file: "greeting.txt", quote: "helo there" })] } };
  });
  world.configure(`[roles]\ndefault = ["${coder}"]\nreviewer = ["${rival}"]\nfixer = ["${rival}"]`);
  world.configure('[prices."own-model"]\ninput = 1\noutput = 1');
  const result = await world.json(["implement", "Add a greeting", "--panel", "quick"]);

  expect(result).toMatchObject({ exit: 0, outcome: "committed" });
  expect(world.git("show", `${result.branch}:greeting.txt`)).toBe("hello");
  expect(world.git("diff", "--name-only", "main", result.branch)).toBe("greeting.txt");
  expect(world.git("status", "--short", "--ignored")).toBe("");
  const [reader, writer] = [["can write its scratch"], ["can write its scratch", "can write its tree"]];
  expect(able).toEqual({
    [`${coder} writing`]: writer,
    [`${rival} reading`]: reader,
    [`${coder} reading`]: reader,
    [`${rival} writing`]: writer,
  });
  expect(elsewhere).toEqual([]);
  expect(result.usage).toMatchObject({
    input_tokens: requests.length * (TOKENS.fresh + TOKENS.cached),
    cached_input_tokens: requests.length * TOKENS.cached,
    output_tokens: requests.length * TOKENS.output,
  });
  expect(result.usage.usd).toBeCloseTo((result.usage.input_tokens + result.usage.output_tokens) / 1e6, 6);
  expect((await world.larch(["logs", result.run])).stdout).toContain("echo hello > greeting.txt");
}
