import { isResumable, RUN_ARGUMENT, RUN_FLAGS, readRunFlags, runsHere } from "larch/internal";
import { defineCommand, type Host, hasCode, LarchError, type RunRecord } from "larch/plugin";

export default defineCommand({
  name: "resume",
  description: "Go on with a run that is waiting, stalled, paused or was interrupted. No finished call is repeated",
  args: {
    run: { ...RUN_ARGUMENT, description: "Its id, or the start of it; by default the newest parked one here" },
    answer: { type: "string", valueHint: "CHOICE", description: "Your answer to the gate that it waits at" },
    note: { type: "string", valueHint: "TEXT", description: "Your words, for the next agent" },
    at: { type: "string", valueHint: "KEY", description: "Refuse unless it is still parked at this step" },
    here: { type: "boolean", description: "Go on in this folder, where the repository has moved" },
    ...RUN_FLAGS,
  },

  async run(host, args) {
    const options = { ...readRunFlags(args), answer: args.answer, note: args.note, here: args.here, at: args.at };
    const id = await fetchRun(host, args.run ?? (await newestParked(host)));
    const { envelope, exit, display } = await host.resume(id, options);
    return { ...envelope, hint: envelope.hint ?? undefined, exit, display };
  },
});

/** A skill may know of a run that was paused on another machine, or of a newer state of one that is here. */
async function fetchRun(host: Host, written: string): Promise<string> {
  const fetchWith = async (name: string, where: Host, run: string): Promise<string | undefined> => {
    const skill = await host.registry.command(name).catch(() => undefined);
    return skill?.kind === "skill" ? skill.fetch?.(where, { run }) : undefined;
  };
  let known: RunRecord;
  try {
    known = await host.findRun(written);
  } catch (error) {
    if (!hasCode(error, "UNKNOWN_RUN")) throw error;
    for (const { name } of await host.registry.commands()) {
      const id = await fetchWith(name, host, written.trim().toLowerCase());
      if (id) return id;
    }
    throw error;
  }
  await fetchWith(known.command, host.derive({ cwd: known.folder }), known.id);
  return known.id;
}

async function newestParked(host: Host): Promise<string> {
  const parked = (await runsHere(host)).find(({ state }) => isResumable(state));
  if (parked) return parked.id;
  throw new LarchError("NOTHING_TO_RESUME", "No run here is waiting to be resumed.", "`larch runs` lists them all.");
}
