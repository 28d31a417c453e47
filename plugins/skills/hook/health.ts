import { runsHere } from "larch/internal";
import { excerpt, type Host, messageOf, plural } from "larch/plugin";

const UNFINISHED = ["running", "waiting", "paused", "stalled"];
const RUNS_LOOKED_AT = 50;

/** One line, in which a part that fails says why and hides no other. */
export async function healthLine(host: Host): Promise<string> {
  let healthy = true;
  const parts = await Promise.all(
    [vendors, sandbox, runs, journal].map((look) =>
      look(host).catch((error) => {
        healthy = false;
        return excerpt(messageOf(error), 200).replace(/\.$/, "");
      }),
    ),
  );
  const line = [...new Set(parts)].filter(Boolean).join("; ");
  return `larch ${host.version}: ${line}.${healthy ? "" : " Run `larch doctor`."}`;
}

async function vendors(host: Host): Promise<string> {
  return `${(await host.vendorsFor("coder")).join(", ")} ready`;
}

async function sandbox(host: Host): Promise<string> {
  await host.sandbox();
  return "sandbox ready";
}

async function runs(host: Host): Promise<string> {
  if (!(await host.findRepository())) return "not in a git repository";
  const open = (await runsHere(host, RUNS_LOOKED_AT)).find(({ state }) => UNFINISHED.includes(state));
  return open ? `run ${open.id} (${open.command}) is ${open.state}` : "";
}

async function journal(host: Host): Promise<string> {
  const waiting = (await host.findRepository()) ? (await (await host.memory()).journal.entries()).length : 0;
  return waiting > 0 ? `${plural(waiting, "record")} in the journal for the next commit` : "";
}
