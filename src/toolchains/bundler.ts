import { join } from "node:path";
import type { Toolchain } from "./project.ts";

export const bundler: Toolchain = {
  markers: ["Gemfile"],
  inputs: ["Gemfile.lock", "*.gemspec", ".ruby-version"],
  programs: ["bundle", "ruby"],
  standsAlone: ({ has }) => has("Gemfile.lock"),
  env: ({ cache }) => ({ BUNDLE_PATH: join(cache, "gems"), BUNDLE_USER_HOME: join(cache, "bundler") }),

  async detect({ has, read, find }) {
    const runners = {
      "bundle exec rspec": find("spec/**/*_spec.rb").length > 0,
      "bin/rails test": has("bin/rails") && has("test"),
      "bundle exec rake test": /TestTask|\btask\W+test\b/.test(await read("Rakefile")),
    };
    const command = Object.entries(runners).find(([, fits]) => fits)?.[0];
    // Many a Gemfile only builds a project's web site.
    if (!command) return undefined;
    return { setup: "bundle install", checks: [{ command, cost: "test" }], manifest: await read("Gemfile") };
  },
};
