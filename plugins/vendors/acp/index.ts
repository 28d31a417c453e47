import { cliVendor, defineVendor, findProgram } from "larch/plugin";
import { refuseSettings } from "./agents/settings.ts";
import { startDialogue } from "./dialogue.ts";

/** Any program that speaks the Agent Client Protocol on its stdin and stdout. */
export default defineVendor(
  cliVendor({
    name: "acp",
    streams: true,
    reads: "granted",
    programs: [],
    installHint: "",
    loginCommand: "",
    hosts: [],
    variables: [],
    accounts: async (context) =>
      refuseSettings(context.settings, ["auth", "base_url"]) ?? {
        key: { payer: `whatever ${findProgram(context)?.argv[0]} uses` },
      },
    launch: async (request, context) => ({
      args: [],
      env: {},
      ...startDialogue(request, context, { model: request.model, effort: request.effort }),
    }),
  }),
);
