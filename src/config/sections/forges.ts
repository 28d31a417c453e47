import * as v from "valibot";
import { HttpUrl, Text } from "../values.ts";

/** `https://Git.Example.com/` is `git.example.com`. */
export function hostOfKey(key: string): string {
  return key
    .trim()
    .toLowerCase()
    .replace(/^https?:\/\/|\/+$/g, "");
}

export const ForgeHost = v.pipe(
  v.string(),
  v.check(
    (key) => /^(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?$/.test(hostOfKey(key)),
    "must be a host, perhaps with its port; a path goes in `url`",
  ),
);

export const ForgeSection = v.strictObject({
  type: v.pipe(Text, v.toLowerCase()),
  url: v.optional(
    v.pipe(
      HttpUrl,
      v.regex(/^[^@?#]*$/, "must hold no login and no query"),
      v.transform((url) => url.replace(/(?:\/api\/v\d)?\/*$/, "")),
    ),
  ),
  // The redactor knows a variable for a secret by its name.
  token_env: v.optional(v.pipe(Text, v.regex(/^\w*TOKEN$/, "must be the name of a variable, and end in TOKEN"))),
  tracker: v.optional(v.pipe(Text, v.transform(hostOfKey))),
});

export type ForgeEntry = v.InferOutput<typeof ForgeSection>;
