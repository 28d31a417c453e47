// `--install`: a systemd user unit, or a launchd agent. Neither holds a secret: both read those from `watch.env`.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { sha256, slugify, writeAtomically } from "larch/internal";
import { type Host, LarchError, type Result } from "larch/plugin";
import { args, type Given, spell } from "./options.ts";

export interface Service {
  name: string;
  folder: string;
  argv: string[];
  env: Record<string, string>;
  envFile: string;
  log: string;
}

/** Where things are. None of them is a secret. */
const KEPT = [
  "PATH",
  "LARCH_HOME",
  "XDG_STATE_HOME",
  "XDG_CONFIG_HOME",
  "XDG_CACHE_HOME",
  "GH_REPO",
  "GH_HOST",
  "GITHUB_API_URL",
];
const SECRETS = /^(?:(?:GH|GITHUB|GITEA|FORGEJO)_\w*TOKEN|\w+_API_KEY|\w+_OAUTH_TOKEN|LARCH_QUEUE_URL)$/;
const RESTART_SECONDS = 60;

export async function install(host: Host, label: string, given: Given): Promise<Result> {
  const { name, path, folder } = await placeOf(host, label);
  const chosen = Object.entries(args).flatMap(([flag, definition]) => {
    const value = given[flag as keyof Given];
    return flag === "install" || ("default" in definition && value === definition.default) ? [] : [[flag, value]];
  });
  const service: Service = {
    name,
    folder,
    // An npm update deletes the compiled binary; its launcher builds it again.
    argv: [process.env.LARCH_BUILD_LAUNCHER || process.execPath, "watch", ...spell(Object.fromEntries(chosen))],
    env: Object.fromEntries(KEPT.flatMap((key) => (host.env[key] ? [[key, host.env[key]]] : []))),
    envFile: join(host.dirs.config, "watch.env"),
    log: join(host.dirs.state, `${name}.log`),
  };
  const odd = [folder, service.envFile, ...service.argv, ...Object.values(service.env)].find((text) =>
    /\p{Cc}|[\\\s]$/u.test(text),
  );
  if (odd !== undefined) {
    throw new LarchError(
      "CANNOT_INSTALL",
      `A service's file cannot hold ${JSON.stringify(odd)}.`,
      "Use a plainer name.",
    );
  }
  for (const made of [dirname(path), host.dirs.state]) mkdirSync(made, { recursive: true, mode: 0o700 });
  await writeAtomically(path, isMac() ? renderAgent(service) : renderUnit(service));

  const start = isMac()
    ? `launchctl bootstrap gui/$(id -u) ${Bun.$.escape(path)}`
    : `systemctl --user daemon-reload && systemctl --user enable --now ${name} && loginctl enable-linger`;
  const secrets = Object.keys(host.env).filter((key) => SECRETS.test(key) && host.env[key]);
  const lack = `It does not get ${secrets.sort().join(", ")} from this shell: put what it needs in ${service.envFile}, as NAME=VALUE. `;
  return {
    outcome: "installed",
    message: `Wrote ${path}.`,
    hint: `${secrets.length > 0 ? lack : ""}Start it: ${start}`,
    path,
  };
}

export async function uninstall(host: Host, label: string): Promise<Result> {
  const { name, path } = await placeOf(host, label);
  if (!existsSync(path))
    return { outcome: "none", message: `No watcher is installed for this clone and the label ${label}.`, path };
  for (const file of [join(dirname(path), "default.target.wants", basename(path)), path]) rmSync(file, { force: true });
  const stop = isMac()
    ? `launchctl bootout gui/$(id -u)/${name}`
    : `systemctl --user stop ${name} && systemctl --user daemon-reload`;
  return { outcome: "uninstalled", message: `Removed ${path}.`, hint: `If it is running, stop it: ${stop}`, path };
}

async function placeOf({ repository, dirs, env }: Host, label: string) {
  const { root: folder } = await repository();
  const name = `larch-watch-${slugify(basename(folder), 30) || "clone"}-${sha256(`${folder}\n${label.toLowerCase()}`).slice(0, 8)}`;
  const path = isMac()
    ? join(dirs.home, "Library", "LaunchAgents", `${name}.plist`)
    : join(env.XDG_CONFIG_HOME || join(dirs.home, ".config"), "systemd", "user", `${name}.service`);
  return { name, path, folder };
}

function isMac(): boolean {
  return process.platform === "darwin";
}

/** systemd expands `%` in every setting, and `$` in a command's arguments. */
export function renderUnit({ folder, argv: [program = "", ...words], env, envFile }: Service): string {
  const plain = (text: string): string => text.replaceAll("%", "%%");
  const quoted = (text: string): string => `"${plain(text).replace(/["\\]/g, "\\$&")}"`;
  return `[Unit]
Description=larch watch in ${plain(folder)}

[Service]
WorkingDirectory=${plain(folder)}
ExecStart=${[quoted(program), ...words.map((word) => quoted(word).replaceAll("$", "$$$$"))].join(" ")}
${Object.entries(env)
  .map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}\n`)
  .join("")}EnvironmentFile=-${plain(envFile)}
KillMode=mixed
Restart=on-failure
RestartSec=${RESTART_SECONDS}

[Install]
WantedBy=default.target
`;
}

/** launchd reads no file of variables, so a shell does. */
export function renderAgent({ name, folder, argv, env, envFile, log }: Service): string {
  const text = (value: string): string => `<string>${Bun.escapeHTML(value)}</string>`;
  const words = ["/bin/sh", "-c", 'set -a; if [ -f "$0" ]; then . "$0"; fi; exec "$@"', envFile, ...argv];
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${text(name)}
  <key>WorkingDirectory</key>${text(folder)}
  <key>ProgramArguments</key><array>${words.map(text).join("")}</array>
  <key>EnvironmentVariables</key><dict>${Object.entries(env)
    .map(([key, value]) => `<key>${key}</key>${text(value)}`)
    .join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>${RESTART_SECONDS}</integer>
  <key>StandardOutPath</key>${text(log)}
  <key>StandardErrorPath</key>${text(log)}
</dict>
</plist>
`;
}
