import * as v from "valibot";

/**
 * A key that a reply gains after its release: `v.object({ title: v.string(), tags: gained(v.array(v.string()), []) })`.
 * Models are asked for it like any other. A vendor that does not know it yet gets `fallback`.
 */
export function gained<Schema extends v.GenericSchema>(
  schema: Schema,
  fallback: NoInfer<Exclude<v.InferInput<Schema>, undefined>>,
): v.OptionalSchema<Schema, () => Exclude<v.InferInput<Schema>, undefined>> {
  return Object.assign(
    v.optional(schema, () => structuredClone(fallback) as never),
    { isGained: true },
  );
}

export function isGained(schema: object): boolean {
  return "isGained" in schema;
}
