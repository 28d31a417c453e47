import { configError, outputOf } from "larch/internal";
import { type ForgeContext, LarchError } from "larch/plugin";

export interface Server {
  api: string;
  /** The origin of its pages and of git over http. */
  web: string;
  token: string;
}

export async function findServer(
  context: Pick<ForgeContext, "host" | "url" | "entry" | "env" | "token">,
): Promise<Server> {
  const { env, entry } = context;
  const host = context.host.replace(/^(?:www|ssh)\.(?=github\.com$)/, "");
  const isCloud = host === "github.com" || host.endsWith(".ghe.com");
  const api = URL.parse(env.GITHUB_API_URL?.trim() || (isCloud ? `https://api.${host}` : `${context.url}/api/v3`));
  if (!api?.protocol.startsWith("http")) {
    throw configError("GITHUB_API_URL is not an http or https URL.", "Correct it, or unset it.");
  }
  const webHost = api.pathname === "/" ? api.host.replace(/^api\./, "") : api.host;
  // A remote or a link can name any host. GH_TOKEN goes only to GitHub's own, or to one that the user has set.
  const isChosen = isCloud || Boolean(env.GITHUB_API_URL || entry) || env.GH_HOST === host;
  const enterprise = webHost === "github.com" ? undefined : env.GH_ENTERPRISE_TOKEN || env.GITHUB_ENTERPRISE_TOKEN;
  const given = entry?.token_env ? context.token() : (isChosen && (env.GH_TOKEN || env.GITHUB_TOKEN)) || enterprise;
  const token = (given || (await outputOf(["gh", "auth", "token", "--hostname", webHost], env))).trim();
  if (/^[!-~]+$/.test(token)) return { api: api.href.replace(/\/+$/, ""), web: `${api.protocol}//${webHost}`, token };
  const hint = isChosen
    ? "Set GH_TOKEN, or run `gh auth login`."
    : `If that is a GitHub Enterprise Server, set GH_ENTERPRISE_TOKEN, or run \`gh auth login --hostname ${host}\`. ` +
      `If it is Gitea or Forgejo, put type = "gitea" under [forges."${host}"] in config.toml.`;
  throw new LarchError("NO_GITHUB_TOKEN", `There is no GitHub token for ${webHost}.`, hint);
}
