import * as v from "valibot";
import { configError } from "../base/errors.ts";
import { describeIssues } from "../base/parse.ts";
import { didYouMean } from "../base/suggest.ts";
import { excerpt } from "../base/text.ts";
import type { Config } from "./schema.ts";

/** The table `[plugins.NAME]` of the user's config.toml. As in larch's own tables, an unknown key is an error. */
export function pluginSettings<const Entries extends v.ObjectEntries>(
  config: Pick<Config, "plugins">,
  name: string,
  entries: Entries,
): v.InferOutput<v.StrictObjectSchema<Entries, undefined>> {
  const [, table = {}] = Object.entries(config.plugins).find(([own]) => own.toLowerCase() === name.toLowerCase()) ?? [];
  const known = Object.keys(entries);
  const unknown = Object.keys(table).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, known, `The keys there are ${known.join(", ")}.`);
    throw configError(`config.toml: unknown key plugins.${name}.${excerpt(unknown, 200)}.`, hint);
  }
  const result = v.safeParse(v.strictObject(entries), table, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const fault = issue.input === undefined ? `${v.getDotPath(issue)} is missing` : (describeIssues([issue])[0] ?? "");
  throw configError(`config.toml: plugins.${name}.${excerpt(fault, 300)}.`, `Mend it under [plugins.${name}].`);
}
