import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../base/dirs.ts";
import { TOOLCHAIN_HOSTS } from "../toolchains/catalog.ts";

/** They name toolchains and certificates, which stay readable wherever they lie. */
export const PATH_VARIABLES = words(
  "NVM_DIR FNM_DIR VOLTA_HOME UV_PYTHON_INSTALL_DIR RUSTUP_HOME PYENV_ROOT RBENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR",
  "SDKMAN_DIR JAVA_HOME GOROOT DOTNET_ROOT ANDROID_HOME CONDA_PREFIX DEVELOPER_DIR SDKROOT PLAYWRIGHT_BROWSERS_PATH",
  "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT",
  "AWS_CA_BUNDLE CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH DENO_CERT",
);

const PLAIN_VARIABLES = words(
  "PATH USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES NO_COLOR CI",
  "RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION GOTOOLCHAIN CC CXX PKG_CONFIG_PATH LD_LIBRARY_PATH UV_NATIVE_TLS",
);

const MIRROR_VARIABLES = words(
  "npm_config_registry NPM_CONFIG_REGISTRY BUN_CONFIG_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY",
  "YARN_REGISTRY PIP_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX GOPROXY",
);

const REGISTRIES = words(
  "registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io pypi.org files.pythonhosted.org",
  "crates.io index.crates.io static.crates.io proxy.golang.org sum.golang.org rubygems.org index.rubygems.org",
  "repo.maven.apache.org repo1.maven.org plugins.gradle.org api.nuget.org repo.packagist.org repo.hex.pm",
);

/** Each tool's folder inside the cache. The rest follow XDG_CACHE_HOME. */
const CACHES = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  BUN_INSTALL_CACHE_DIR: "bun",
  pnpm_config_store_dir: "pnpm",
  XDG_DATA_HOME: "data",
  YARN_GLOBAL_FOLDER: "yarn",
  COREPACK_HOME: "corepack",
  DENO_DIR: "deno",
  CARGO_HOME: "cargo",
  GOPATH: "go",
  GOCACHE: "go-build",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "poetry",
  GRADLE_USER_HOME: "gradle",
  NUGET_PACKAGES: "nuget",
};

/** Toolchains that would lose their files with the home and the XDG folders, unless told where those are. */
const INSTALLATIONS = {
  RUSTUP_HOME: ".rustup",
  PYENV_ROOT: ".pyenv",
  MISE_DATA_DIR: ".local/share/mise",
  UV_PYTHON_INSTALL_DIR: ".local/share/uv/python",
  PLAYWRIGHT_BROWSERS_PATH: ".cache/ms-playwright",
};

export interface Folders {
  usersHome: string;
  home: string;
  tmp: string;
  cache: string;
}

/** The user's package mirrors, from the environment and the text of ~/.npmrc. One that holds a login is left out. */
export function mirrorsOf(env: Env, npmrc: string): Env {
  const configured = /^[ \t\uFEFF]*registry[ \t]*=[ \t]*["']?([^\s"']+)/m.exec(npmrc)?.[1];
  const all = { npm_config_registry: env.NPM_CONFIG_REGISTRY ?? configured, ...pick(env, MIRROR_VARIABLES) };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value && !/[@?$]/.test(value)));
}

export function registryHosts(mirrors: Env): string[] {
  const urls = Object.values(mirrors).flatMap((value) => value?.split(/[,|]/) ?? []);
  return [...REGISTRIES, ...TOOLCHAIN_HOSTS, ...urls.flatMap((url) => URL.parse(url)?.host || [])];
}

/** `granted` names further variables to pass, and may end a name with `*`. They beat larch's own choices. */
export function confinedEnv(env: Env, granted: string[], folders: Folders): Env {
  const caches = Object.entries(CACHES).map(([name, folder]) => [name, join(folders.cache, folder)]);
  const installations = Object.entries(INSTALLATIONS).map(([name, folder]) => [name, join(folders.usersHome, folder)]);
  return {
    ...Object.fromEntries(installations.filter(([, path = ""]) => existsSync(path))),
    ...pick(env, [...PLAIN_VARIABLES, ...PATH_VARIABLES]),
    ...Object.fromEntries(caches),
    HOME: folders.home,
    TMPDIR: folders.tmp,
    LARCH_SANDBOX: "1",
    // Go's read-only cache could not be deleted with the run.
    GOFLAGS: "-modcacherw",
    GIT_OPTIONAL_LOCKS: "0",
    npm_config_update_notifier: "false",
    ...pick(env, granted),
  };
}

function pick(env: Env, names: string[]): Env {
  const matches = (name: string): boolean =>
    names.some((wanted) => (wanted.endsWith("*") ? name.startsWith(wanted.slice(0, -1)) : name === wanted));
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => value !== undefined && matches(name)));
}

export function words(...lines: string[]): string[] {
  return lines.flatMap((line) => line.split(" "));
}
