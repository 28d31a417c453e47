import { type ModelScript, startModelServer } from "./model-server.ts";
import { PROJECT, type World } from "./world.ts";

/** A company's gateway before a scripted model, with the real programs on the PATH. It keeps what each request bore. */
export function startGateway(world: World, script?: ModelScript, admits = (_headers: Record<string, string>) => true) {
  const model = startModelServer(script);
  const seen: { url: string; model: string; headers: Record<string, string> }[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(http) {
      const { pathname, search } = new URL(http.url);
      const route = /\/(messages|responses)$/.exec(pathname)?.[1];
      if (!route || http.method !== "POST") return Response.json({}, { status: 404 });
      const [body, headers] = [await http.text(), http.headers.toJSON()];
      seen.push({ url: pathname + search, model: JSON.parse(body).model, headers });
      if (!admits(headers)) return Response.json({ error: { message: "Forbidden" } }, { status: 403 });
      return fetch(`${model.url}/v1/${route}`, { method: "POST", body });
    },
  });
  world.onDispose(() => [server.stop(true), model[Symbol.dispose]()]);
  world.env.PATH = `${world.env.PATH}:${PROJECT}/node_modules/.bin`;
  return { url: server.url.origin, seen, requests: model.requests };
}
