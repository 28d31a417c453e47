import type { Env, Grants } from "larch/plugin";

/** A provider that takes the place of Anthropic's API. */
export interface Cloud {
  /** The variable that chooses it. */
  flag: string;
  /** The variables that say where its models are, or hold a key for those alone. */
  variables: RegExp;
  /** With one of these it needs none of the cloud's own credentials. */
  keys: string[];
  /** The variable that names a gateway to it. */
  gateway?: string;
  hosts(env: Env): string[];
  /** What the user must grant where it does need those credentials. */
  needs: Grants;
}

const AWS = { env: ["AWS_*"], hosts: ["*.amazonaws.com", "*.api.aws"], read: ["~/.aws"] };
const GOOGLE = { env: ["GOOGLE_*"], hosts: ["*.googleapis.com"], read: ["~/.config/gcloud"] };

/** larch knows these only well enough not to mistake them for a personal login. */
const byGrant = (flag: string, needs: Grants): Cloud => ({
  flag,
  variables: /^$/,
  keys: [],
  hosts: () => [],
  needs: { ...needs, env: ["CLAUDE_CODE_*", "ANTHROPIC_*", ...(needs.env ?? [])] },
});

export const CLOUDS: Cloud[] = [
  {
    flag: "CLAUDE_CODE_USE_BEDROCK",
    variables:
      /^(?:ANTHROPIC_BEDROCK_.*|AWS_(?:DEFAULT_)?REGION|AWS_BEARER_TOKEN_BEDROCK|CLAUDE_CODE_SKIP_BEDROCK_AUTH)$/,
    keys: ["AWS_BEARER_TOKEN_BEDROCK", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"],
    gateway: "ANTHROPIC_BEDROCK_BASE_URL",
    hosts(env) {
      const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1";
      return [`bedrock-runtime.${region}.amazonaws.com`, `bedrock.${region}.amazonaws.com`];
    },
    needs: AWS,
  },
  {
    flag: "CLAUDE_CODE_USE_VERTEX",
    variables: /^(?:ANTHROPIC_VERTEX_.*|VERTEX_REGION_.*|CLOUD_ML_REGION|CLAUDE_CODE_SKIP_VERTEX_AUTH)$/,
    keys: ["CLAUDE_CODE_SKIP_VERTEX_AUTH"],
    gateway: "ANTHROPIC_VERTEX_BASE_URL",
    hosts: () => [],
    needs: GOOGLE,
  },
  {
    flag: "CLAUDE_CODE_USE_FOUNDRY",
    variables: /^(?:ANTHROPIC_FOUNDRY_.*|CLAUDE_CODE_SKIP_FOUNDRY_AUTH)$/,
    keys: ["ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "CLAUDE_CODE_SKIP_FOUNDRY_AUTH"],
    gateway: "ANTHROPIC_FOUNDRY_BASE_URL",
    hosts: ({ ANTHROPIC_FOUNDRY_RESOURCE: name }) => (name ? [`${name}.services.ai.azure.com`] : []),
    needs: { env: ["AZURE_*"], hosts: ["*.services.ai.azure.com", "login.microsoftonline.com"], read: ["~/.azure"] },
  },
  byGrant("CLAUDE_CODE_USE_MANTLE", AWS),
  byGrant("CLAUDE_CODE_USE_ANTHROPIC_AWS", AWS),
  byGrant("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", GOOGLE),
  byGrant("CLAUDE_CODE_USE_GATEWAY", { hosts: ["YOUR-GATEWAY"] }),
  byGrant("ANTHROPIC_PROFILE", { read: ["~/.config/anthropic"] }),
  byGrant("ANTHROPIC_FEDERATION_RULE_ID", { read: ["YOUR-IDENTITY-TOKEN-FILE"] }),
];

/** Claude Code's switches are on only with one of these words. Any other variable counts once it has a value. */
export function isSet(env: Env, name: string): boolean {
  const value = env[name]?.trim() ?? "";
  return name.startsWith("CLAUDE_CODE_") ? /^(?:1|true|yes|on)$/i.test(value) : value !== "";
}

export function cloudIn(env: Env): Cloud | undefined {
  return CLOUDS.find(({ flag }) => isSet(env, flag));
}
