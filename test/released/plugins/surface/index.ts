// Type-checks only while each released value and type, down to its members, still serves a plugin as it did.
// "larch/released" is the declarations that the released binary wrote.
import * as today from "larch/plugin";
import type * as Released from "larch/released";
import type { Faults } from "./faults.ts";
import type { TypeFaults } from "./types.ts";

type ValueFaults = {
  [Name in keyof typeof Released]: Name extends keyof typeof today
    ? Faults<(typeof Released)[Name], (typeof today)[Name]>
    : " is gone";
};

type Paths<All> = { [Name in keyof All]: `${Name & string}${All[Name] & string}` }[keyof All];

/** The template makes tsc spell each break out. */
type None<Breaks extends never> = Breaks;
export type Breaks = None<`broken: ${Paths<ValueFaults> | Paths<TypeFaults>}`>;

export default today.defineCommand({
  name: "surface",
  description: "List the values that larch/plugin serves",
  run: () => ({
    outcome: "listed",
    values: Object.entries(today).flatMap(([name, value]) => (value === undefined ? [] : [name])),
  }),
});
