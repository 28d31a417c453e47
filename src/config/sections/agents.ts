import * as v from "valibot";
import { Count, HttpUrl, listOf, Name, Positive, Text, Texts } from "../values.ts";
import { Reads } from "./sandbox.ts";

const Usd = v.pipe(v.number("must be a number"), v.minValue(0, "must not be negative"));

export const Roles = v.record(
  v.string(),
  v.pipe(
    listOf(Name),
    v.check((list) => list.length > 0, "must name a vendor"),
  ),
);

const VendorTable = v.strictObject({
  type: v.optional(Name),
  auth: v.optional(v.pipe(Text, v.toLowerCase(), v.picklist(["login", "key"], 'must be "login" or "key"'))),
  model: v.optional(Name),
  effort: v.optional(Name),
  base_url: v.optional(HttpUrl),
  argv: v.optional(v.array(v.string(), "must be a list: the program, then its arguments")),
  parallel: v.optional(Count),
  reads: v.optional(Reads),
  read: Texts,
  write: Texts,
  hosts: Texts,
  env: Texts,
  /** Settings that only this vendor's plugin knows, and checks. */
  options: v.optional(v.record(v.string(), v.unknown()), {}),
});

const USUAL_PARALLEL = 8;

/** `parallelChosen` tells the user's number from the usual one, which gives way to a vendor's own. */
export const VendorSection = v.pipe(
  VendorTable,
  v.transform(({ parallel, ...table }) => ({
    ...table,
    parallel: parallel ?? USUAL_PARALLEL,
    ...(parallel !== undefined && { parallelChosen: true }),
  })),
);

/** US dollars for a million tokens. */
export const PriceSection = v.strictObject({
  input: Usd,
  output: Usd,
  cached_input: v.optional(Usd),
  cache_write: v.optional(Usd),
});

export const LimitsSection = v.strictObject({
  call_minutes: v.optional(Positive, 60),
  idle_minutes: v.optional(Positive, 10),
  check_minutes: v.optional(Positive, 30),
  retry_seconds: v.optional(Positive, 1),
});

export type VendorSettings = v.InferOutput<typeof VendorSection> & { name: string };
export type Price = v.InferOutput<typeof PriceSection>;
