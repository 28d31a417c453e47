import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";

const HOUR = 3_600_000;

/** Plain SQL. Its times count back from the moment of loading, so that a lease has lapsed under any clock. */
export function dumpDatabase(url: string): string {
  const program = join(dirname(realpathSync(Bun.which("initdb"))), "pg_dump");
  const { success, stdout, stderr } = Bun.spawnSync([program, "--inserts", "--no-owner", url], {
    env: { PGTZ: "UTC" },
  });
  if (!success) throw new Error(`pg_dump failed: ${stderr}`);
  const ago = (time: string) => Math.round((Date.now() + HOUR - Date.parse(`${time}Z`)) / 1000);
  // Comments, psql's own commands, and settings that an older server lacks.
  return `${stdout}`
    .replace(/^(?:--|\\|SET (?!check_function_bodies)).*\n/gm, "")
    .replace(/\n{2,}/g, "\n")
    .replace(/'(\d{4}-\d\d-\d\d [\d:.]+)\+00'/g, (_, time) => `now() - interval '${ago(time)} seconds'`)
    .trimStart();
}
