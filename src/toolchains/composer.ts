import { join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../base/parse.ts";
import { Table, type Toolchain } from "./project.ts";

const Manifest = v.object({ scripts: Table, "require-dev": Table });

export const composer: Toolchain = {
  markers: ["composer.json"],
  inputs: ["composer.lock"],
  programs: ["composer", "php"],
  standsAlone: ({ has }) => has("composer.lock"),
  // Composer refuses plugins to root, which is how many a container runs larch.
  env: ({ cache }) => ({ COMPOSER_CACHE_DIR: join(cache, "composer"), COMPOSER_ALLOW_SUPERUSER: "1" }),

  async detect({ read, find }) {
    const text = await read("composer.json");
    const manifest = parseJson(Manifest, text);
    if (!manifest) return undefined;
    const runners = {
      "composer test": "test" in manifest.scripts,
      "composer exec pest": "pestphp/pest" in manifest["require-dev"],
      "composer exec phpunit": find("phpunit*.xml*").length > 0,
    };
    const command = Object.entries(runners).find(([, fits]) => fits)?.[0];
    if (!command) return undefined;
    const setup = "composer install --no-interaction --no-progress";
    return { setup, checks: [{ command, cost: "test" }], manifest: text };
  },
};
