import * as v from "valibot";
import { Count, listOf, Text, Texts } from "../values.ts";

const Port = v.pipe(Count, v.maxValue(65535, "must be a port number"));
const InsideRepository = v.pipe(
  Text,
  v.check(
    (path) => !/^[/~]|(?:^|\/)\.\.(?:\/|$)/.test(path),
    "must be a path inside the repository, such as .env.test",
  ),
);
const Host = v.pipe(Text, v.regex(/^[^\s,@]+$/, 'must be one host, such as "example.com" or "*.example.com:443"'));
const VariableName = v.pipe(Text, v.regex(/^\w+\*?$/, "must be the name of a variable, without a value"));

export const Reads = v.pipe(Text, v.toLowerCase(), v.picklist(["all", "granted"], 'must be "all" or "granted"'));

export const SandboxSection = v.strictObject({
  reads: v.optional(Reads),
  copy: v.optional(listOf(InsideRepository), []),
  ports: v.optional(listOf(Port), []),
  read: Texts,
  write: Texts,
  hosts: v.optional(listOf(Host), []),
  env: v.optional(listOf(VariableName), []),
});
