import { join } from "node:path";
import { strictFaults } from "./strict-schema.ts";
import type { World } from "./world.ts";

export type AgentRequest = {
  vendor: string;
  role: string;
  access: "read" | "write";
  cwd: string;
  prompt: string;
  schema: { properties: Record<string, unknown> };
  /** What the `shell` of each earlier move of this call gave. */
  results: { status: number; output: string }[];
};

export type Move = {
  write?: Record<string, string>;
  shell?: string;
  /** Comes back to the script with the shell's result, in place of replying. */
  again?: boolean;
  reply?: unknown;
  usage?: { input_tokens: number; output_tokens: number; usd?: number } | null;
  stdout?: string;
  stderr?: string;
  exit?: number;
};

export type Script = (request: AgentRequest) => Move | undefined | Promise<Move | undefined>;

export const coded = (fields = {}) => ({
  status: "complete",
  summary: "Made the change.",
  commit_message: "Make the change",
  questions: [],
  out_of_scope: [],
  decisions: [],
  ...fields,
});

export const finding = (fields = {}) => ({
  title: "The value is wrong",
  body: "Callers expect another value.",
  file: "src/app.js",
  line: 1,
  quote: "export const a",
  severity: "major",
  focus: "correctness",
  scope: "in",
  ...fields,
});

/** The same vote on each finding of a ballot. */
export const votes = (prompt: string, vote = "yes", severity = "major") => ({
  votes: [...new Set(prompt.match(/\bF\d+\b/g))].map((id) => ({
    id,
    vote,
    severity,
    reason: "Read the code.",
    scope: null,
    same_as: null,
  })),
});

/** Yes to each entry, with the severity that a reviewer gave under its title. */
function agreeing(prompt: string, severities: Map<string, string>) {
  const titles = new Map([...prompt.matchAll(/^(F\d+) (.*)/gm)].map(([, id, title]) => [id, title]));
  const rated = (vote) => ({ ...vote, severity: severities.get(titles.get(vote.id) ?? "") ?? vote.severity });
  return { votes: votes(prompt).votes.map(rated) };
}

function usualReply({ schema, prompt }: AgentRequest, severities: Map<string, string>) {
  if ("findings" in schema.properties) return { findings: [] };
  if ("votes" in schema.properties) return agreeing(prompt, severities);
  if ("verdict" in schema.properties && "questions" in schema.properties)
    return { verdict: "ready", reason: "It fits the code.", questions: [] };
  return "commit_message" in schema.properties ? coded() : undefined;
}

/**
 * Configures `command` vendors whose moves come from `script`, and gives the list of their calls. Where the script
 * names no reply, reviewers find nothing, voters agree with them, plans pass their audit and writers are done. A call costs one cent.
 */
export function scriptAgents(world: World, script: Script = () => undefined, vendors = ["scripted"]) {
  const calls: AgentRequest[] = [];
  const severities = new Map<string, string>();
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(http) {
      const request = { ...(await http.json()), vendor: new URL(http.url).pathname.slice(1) };
      // So each skill's tests also show that Codex would take its reply schemas.
      const [fault] = strictFaults(request.schema);
      if (fault) return Response.json({ stderr: `invalid_json_schema: ${fault}`, stdout: "", exit: 1 });
      if (request.results.length === 0) calls.push(request);
      const move = await script(request);
      const found = (move?.reply as { findings?: unknown })?.findings;
      if (Array.isArray(found)) for (const one of found) severities.set(one?.title, one?.severity);
      const usage =
        move?.usage === null ? undefined : (move?.usage ?? { input_tokens: 100, output_tokens: 10, usd: 0.01 });
      return Response.json({ reply: usualReply(request, severities), ...move, usage });
    },
  });
  world.onDispose(() => server.stop(true));
  world.configure(`[roles]\ndefault = ${JSON.stringify(vendors)}`);
  for (const name of vendors) {
    const program = [
      process.execPath,
      "--no-env-file",
      "--config=/dev/null",
      join(import.meta.dir, "agent-program.ts"),
    ];
    world.configure(`[vendors.${name}]
type = "command"
argv = ${JSON.stringify([...program, `${server.url}${name}`])}
hosts = ["127.0.0.1:${server.port}"]`);
  }
  world.configure("[limits]\nretry_seconds = 0.01");
  return calls;
}
