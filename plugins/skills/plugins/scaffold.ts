import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type Host, refusal, renderPrompt, usageError } from "larch/plugin";
import forgeTemplate from "./templates/forge.txt" with { type: "text" };
import skillTemplate from "./templates/skill.txt" with { type: "text" };
import vendorTemplate from "./templates/vendor.txt" with { type: "text" };

const TEMPLATES = { skill: skillTemplate, vendor: vendorTemplate, forge: forgeTemplate };

const TSCONFIG = {
  compilerOptions: {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    target: "esnext",
    module: "preserve",
    moduleResolution: "bundler",
    paths: {
      "larch/plugin": ["../.types/plugin/index.d.ts"],
      valibot: ["../.types/valibot.d.ts"],
      citty: ["../.types/citty.d.ts"],
    },
  },
};

/** Gives the path of the new plugin's code. */
export async function scaffold(host: Host, name: string, kind: keyof typeof TEMPLATES): Promise<string> {
  if (!/^[a-z][a-z0-9-]{0,63}$/.test(name))
    throw usageError("That is no name for a plugin.", "Use lower-case letters, digits and dashes.");
  const folder = join(host.dirs.config, "plugins", name);
  const { vendorNames, forgeNames, commands } = host.registry;
  const skillNames = async () => (await commands()).map((listing) => listing.name);
  const taken = await { skill: skillNames, vendor: vendorNames, forge: forgeNames }[kind]();
  if (existsSync(folder) || taken.includes(name))
    throw refusal("PLUGIN_EXISTS", `The name ${name} is taken.`, "Choose another.");
  await writeTypes(host);
  await Bun.write(join(folder, "tsconfig.json"), `${JSON.stringify(TSCONFIG, null, 2)}\n`);
  const variable = `${name.toUpperCase().replaceAll("-", "_")}_TOKEN`;
  await Bun.write(join(folder, "index.ts"), renderPrompt(TEMPLATES[kind], { name, variable }));
  return join(folder, "index.ts");
}

/** The build packs them into the binary: see scripts/plugin-types.ts. */
export async function writeTypes({ dirs }: Host): Promise<string> {
  const folder = join(dirs.config, "plugins", ".types");
  const packed = Uint8Array.fromBase64(process.env.LARCH_BUILD_PLUGIN_TYPES ?? "");
  const files: Record<string, string> = JSON.parse(Buffer.from(Bun.gunzipSync(packed)).toString());
  await rm(folder, { recursive: true, force: true });
  for (const [name, text] of Object.entries(files)) await Bun.write(join(folder, name), text);
  return folder;
}
