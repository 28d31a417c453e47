import * as v from "valibot";
import { Switch } from "../values.ts";

export const CacheSection = v.strictObject({
  /** 0 keeps nothing between runs. */
  max_gb: v.optional(v.pipe(v.number("must be a number"), v.minValue(0, "must not be negative")), 10),
  overlay: v.optional(Switch, true),
});
