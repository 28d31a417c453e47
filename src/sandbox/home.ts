import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import type { Env } from "../base/dirs.ts";
import { isWithin } from "../base/files.ts";
import { type Folders, words } from "./environment.ts";
import { existingPath, listFolder, realPath } from "./paths.ts";
import { type View, viewOf } from "./rules.ts";

/** What stays readable of the home folder's dot-entries: programs and their libraries, and no logins. */
const TOOLCHAINS = words(
  ".nvm .fnm .volta .nodenv .npm-global .npm-packages .yarn/bin .bun/bin .bun/install/global .deno/bin",
  ".rustup .cargo/bin .cargo/env .goenv .gvm .pyenv .rye .pixi/bin .pixi/envs .conda/envs .virtualenvs",
  ".rbenv .rvm .rubies .gem/ruby .sdkman .jenv .jdks .ghcup .opam .juliaup .elan .swiftly .dotnet/sdk",
  ".asdf .tool-versions .proto .nix-profile .linuxbrew .cache/ms-playwright .cache/puppeteer",
  ".local/bin .local/lib .local/pipx .local/share/mise/installs .local/share/mise/shims",
  ".local/share/fnm .local/share/pnpm .local/share/pipx .local/share/uv/python .local/share/uv/tools",
  ".local/share/pypoetry/venv .local/share/mise/plugins",
  "Library/pnpm Library/Python Library/Java Library/Developer Library/Android Library/Caches/ms-playwright",
);

const BESIDE_PROGRAMS = words("lib libexec include pyvenv.cfg");

/** Dotfile managers make these symlinks into a folder that is not hidden. */
const NESTED_LOGINS = words(
  ".config/gh .config/gh/hosts.yml .config/git .config/git/config .config/git/credentials .config/gcloud",
  ".config/cursor .aws/credentials .aws/config .kube/config .docker/config.json .cargo/credentials.toml",
  ".claude/.credentials.json .codex/auth.json .m2/settings.xml .gradle/gradle.properties",
);

/** Variables that move a login, or a folder of them, out of its usual place. */
const RELOCATIONS = words(
  "XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR GH_CONFIG_DIR GLAB_CONFIG_DIR",
  "CODEX_HOME CLAUDE_CONFIG_DIR CURSOR_CONFIG_DIR GNUPGHOME PASSWORD_STORE_DIR NETRC PGPASSFILE GIT_CONFIG_GLOBAL",
  "AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
  "GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR AZURE_FEDERATED_TOKEN_FILE KUBECONFIG",
  "DOCKER_CONFIG REGISTRY_AUTH_FILE NPM_CONFIG_USERCONFIG npm_config_userconfig PIP_CONFIG_FILE CARGO_HOME",
  "GRADLE_USER_HOME TF_CLI_CONFIG_FILE CREDENTIALS_DIRECTORY",
);

const SYSTEM_SECRETS = ["/run/secrets", "/var/run/secrets", "/run/credentials", "/run/user"];
const SYSTEM_FOLDERS = /^\/(?:(?:usr|usr\/local|opt|etc|var|tmp|private\/tmp|bin|lib)$|(?:dev|proc|nix)(?:\/|$))/;

export function homeView(home: string): View {
  const entries = listFolder(home);
  const secrets = entries.filter((entry) => /^(?:\.|Library$|snap$)/.test(basename(entry)));
  return viewOf(home, entries, secrets);
}

/** The real places of credentials that lie outside the home folder's dot-entries. */
export function credentialPaths(home: string, env: Env): string[] {
  const usual = [
    ...homeView(home).hidden,
    ...NESTED_LOGINS.map((path) => join(home, path)),
    ...listFolder(`${home}/.ssh`),
  ];
  return [...usual, ...pathsIn(env, RELOCATIONS), ...SYSTEM_SECRETS]
    .flatMap((path) => existingPath(path) ?? [])
    .filter((path) => !isWithin(home, path) && !SYSTEM_FOLDERS.test(path));
}

export function toolchainPaths(home: string, env: Env): string[] {
  const programs = pathsIn(env, ["PATH"]).filter((folder) => /^(?:\.?bin|sbin|shims)$/.test(basename(folder)));
  const libraries = programs.flatMap((folder) => BESIDE_PROGRAMS.map((name) => join(dirname(folder), name)));
  return [...TOOLCHAINS.map((path) => join(home, path)), ...programs, ...libraries].filter(existingPath);
}

/** Whether a `bin` on the PATH, or what lies beside it, is a project's, and so may hold ignored files. */
export function isProjects(path: string, home: string): boolean {
  const isUsual = TOOLCHAINS.some((name) => isWithin(path, join(home, name)));
  return !isUsual && dirname(path) !== home && existingPath(join(dirname(path), ".git")) !== undefined;
}

export function pathsIn(env: Env, names: string[]): string[] {
  return names.flatMap((name) => env[name]?.split(":") ?? []).filter((path) => isAbsolute(path));
}

/** Makes a writable home for one call, with a symlink to each of the `open` paths that lie in the user's. */
export function makeStandInHome(
  { home: standIn, usersHome: home, cache }: Folders,
  open: string[],
  files: Record<string, string> = {},
): void {
  mkdirSync(standIn);
  const linked: string[] = [];
  const names = open.flatMap((path) =>
    [home, realPath(home)].filter((form) => isWithin(path, form)).map((form) => relative(form, path)),
  );
  for (const name of names.filter(Boolean).sort((a, b) => a.length - b.length)) {
    if (linked.some((folder) => isWithin(name, folder))) continue;
    mkdirSync(dirname(join(standIn, name)), { recursive: true });
    symlinkSync(join(home, name), join(standIn, name));
    linked.push(name);
  }
  const own = {
    ...files,
    // Test suites that make commits of their own need a name.
    ".gitconfig": "[user]\nname = larch sandbox\nemail = sandbox@larch.invalid\n",
    // Left to choose, pnpm finds the cache on another mount and puts its store in the tree.
    ".config/pnpm/rc": `store-dir=${JSON.stringify(join(cache, "pnpm"))}\n`,
  };
  for (const [name, text] of Object.entries(own)) {
    if (linked.some((path) => isWithin(name, path))) continue;
    mkdirSync(dirname(join(standIn, name)), { recursive: true });
    writeFileSync(join(standIn, name), text);
  }
}
