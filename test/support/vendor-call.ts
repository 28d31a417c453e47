import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { joinGrants } from "../../src/agent/attempt.ts";
import type { Vendor, VendorEvent, VendorRequest } from "../../src/agent/vendor.ts";
import { resolveDirs } from "../../src/base/dirs.ts";
import { VendorSection } from "../../src/config/sections/agents.ts";
import { openSandbox } from "../../src/sandbox/sandbox.ts";
import type { World } from "./world.ts";

export const WORD = {
  type: "object",
  properties: { word: { type: "string" } },
  required: ["word"],
  additionalProperties: false,
};

const surroundings = ({ env }: World, vendor: Vendor, settings: object) => ({
  settings: { ...v.parse(VendorSection, settings), name: vendor.name },
  // On a Mac, the keychain's items of the real user must stay out of reach.
  env: { ...env, USER: "larch-test" },
  dirs: resolveDirs(env),
});

export const probeVendor = async (world: World, vendor: Vendor, settings = {}, thorough = false) =>
  vendor.probe({ ...surroundings(world, vendor, settings), thorough });

type Options = Partial<VendorRequest> & { settings?: object; sandbox?: boolean };

/** One call in the real sandbox, with the world's repository as its tree, and without larch's retries. */
export async function callVendor(world: World, vendor: Vendor, { settings = {}, sandbox, ...fields }: Options = {}) {
  const context = surroundings(world, vendor, settings);
  const confined = await openSandbox({ ...context, enabled: sandbox ?? true });
  const scratch = mkdtempSync(join(world.larchHome, "scratch-"));
  const usual = { role: "coder", cwd: world.repo, prompt: "Say a word.", schema: WORD, web: false, options: {} };
  const request: VendorRequest = { ...usual, access: "write", ...fields };
  const events: VendorEvent[] = [];
  const refusals: string[] = [];
  const result = await vendor.run(request, {
    ...context,
    scratch,
    confined: confined.enabled,
    signal: new AbortController().signal,
    emit: (event) => void events.push(event),
    async spawn(spec, { hide, ...grants } = {}) {
      const confinement = { tree: request.cwd, access: request.access, scratch, checkouts: [], setting: "" };
      const ended = await confined.spawn(
        { ...confinement, hide, grants: joinGrants([grants, context.settings]) },
        spec,
      );
      refusals.push(...ended.refusals.map(({ target }) => target));
      return ended;
    },
  });
  await confined.close();
  return { failure: undefined, reply: undefined, text: "", ...result, events, refusals };
}
