import type { Commands, Project } from "./project.ts";

export function cargo({ has }: Project): Commands[] {
  return has("Cargo.toml") ? [{ setup: "cargo fetch", checks: ["cargo test"] }] : [];
}
