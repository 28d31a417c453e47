import { once } from "node:events";
import { parseCount, startDetached } from "larch/internal";
import { defineCommand, type Host } from "larch/plugin";
import { serveDashboard } from "./server.ts";

export default defineCommand({
  name: "ui",
  description: "Serve a dashboard of all runs on this machine, until Ctrl-C: answer gates, watch agents, see costs",
  args: {
    port: { type: "string", valueHint: "N", description: "The port on 127.0.0.1; by default a free one" },
    open: {
      type: "boolean",
      default: true,
      description: "Open it in your browser",
      negativeDescription: "Only print its address",
    },
  },

  async run(host, args) {
    const port = args.port === undefined ? 0 : parseCount("--port", args.port, 65_535, 0);
    await using dashboard = await serveDashboard(host, port);
    const { address } = dashboard;
    // Under --json, stdout is kept for the one object at the end.
    if (host.json) host.info(address);
    else await Bun.write(Bun.stdout, `${address}\n`);
    host.info("Whoever has this address can steer your runs. Ctrl-C ends the dashboard, and no run.");
    if (args.open) openBrowser(host, address);
    if (!host.signal.aborted) await once(host.signal, "abort");
    return { outcome: "stopped", message: "The dashboard has stopped.", display: "", url: address };
  },
});

function openBrowser({ env, dirs, warn }: Host, address: string): void {
  const names = [env.BROWSER, process.platform === "darwin" ? "open" : "xdg-open", "wslview"];
  const program = names.map((name) => name && Bun.which(name, { PATH: env.PATH })).find(Boolean);
  if (program) startDetached({ argv: [program, address], cwd: dirs.home, env });
  else warn("There is no browser to open here. Open the address yourself.");
}
