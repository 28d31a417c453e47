// Compares a type of the release with today's, member by member, and gives the path of each break.
// Plain assignability would not do: it lets a method's parameter narrow, and refuses a list that gains a new kind.
import type * as Today from "larch/plugin";
import type * as Released from "larch/released";

/** `gets` for what larch hands a plugin, `gives` for what a plugin hands larch. */
type Way = "gets" | "gives";
type Reversed<W extends Way> = W extends "gets" ? "gives" : "gets";

/** Only larch makes these, so they may gain any member. Each is compared once, under its own name. */
type LarchMade =
  | Released.Host
  | Released.Config
  | Released.Repository
  | Released.Forge
  | Released.Memory
  | Released.RunStore
  | Released.Tree
  | Released.Dirs
  | Released.VendorSettings;

type Opaque = Date | RegExp | URL | AbortSignal | Uint8Array;
type Depth = [1, 1, 1, 1, 1, 1, 1, 1];

export type Faults<Old, New> = Union<Old, New, "gets", Depth>;

type Union<Old, New, W extends Way, D> = D extends [1, ...infer Rest]
  ? unknown extends Old
    ? unknown extends New
      ? never
      : " was any value"
    : unknown extends New
      ? W extends "gives"
        ? never
        : " is now unknown"
      : Lost<Old, New, W, Rest> | (W extends "gets" ? NewSort<Exclude<Sort<New>, Sort<Old>>> : never)
  : never;

type NewSort<Name extends string> = ` may now be ${Name}`;

type Sort<Value> = Value extends string
  ? "text"
  : Value extends number
    ? "a number"
    : Value extends boolean
      ? "a boolean"
      : Value extends null
        ? "null"
        : Value extends readonly unknown[]
          ? "a list"
          : Value extends object
            ? "an object"
            : "undefined";

type OfSort<Value, Name> = Value extends unknown ? (Sort<Value> extends Name ? Value : never) : never;

/** Each member of the old union needs one in the new union that has no fault. */
type Lost<Old, New, W extends Way, D> = Old extends unknown
  ? [OfSort<New, Sort<Old>>] extends [never]
    ? ` can no longer be ${Sort<Old>}`
    : Best<Tried<Old, OfSort<New, Sort<Old>>, W, D>>
  : never;
type Tried<Old, New, W extends Way, D> = New extends unknown ? [Member<Old, New, W, D>] : never;
type Best<Tries> = [Extract<Tries, [never]>] extends [never] ? (Tries & unknown[])[0] : never;

type Member<Old, New, W extends Way, D> = Old extends Released.PublicText
  ? New extends Today.PublicText
    ? never
    : " is no longer PublicText"
  : Old extends readonly (infer Item)[]
    ? At<"[]", Union<Item, New extends readonly (infer Now)[] ? Now : never, W, D>>
    : Old extends Promise<infer Value>
      ? Union<Value, New extends Promise<infer Now> ? Now : never, W, D>
      : Old extends ReadonlyMap<unknown, infer Value>
        ? At<".get()", Union<Value, New extends ReadonlyMap<unknown, infer Now> ? Now : never, W, D>>
        : Old extends Opaque | ReadonlySet<unknown>
          ? Assigned<Old, New>
          : Old extends { "~standard": { types?: infer Types } }
            ? Union<Types, New extends { "~standard": { types?: infer Now } } ? Now : never, W, D>
            : Old extends Callable
              ? Call<Signature<Old>, Signature<New>, W, D>
              : Old extends object
                ? Fields<Old, New, W, D>
                : Assigned<Old, New>;

type Assigned<Old, New> = Old extends New ? never : " is narrower";
type At<Step, Fault> = `${Step & string}${Fault & string}`;

type Callable = ((...args: never) => unknown) | (new (...args: never) => unknown);
type Signature<Value> = Value extends (...args: infer Args) => infer Result
  ? [Args, Result]
  : Value extends new (
        ...args: infer Args
      ) => infer Result
    ? [Args, Result]
    : [[], never];
type Places<Args> = keyof Args & `${number}`;

type Call<Old extends [unknown[], unknown], New extends [unknown[], unknown], W extends Way, D> =
  // A result that was nothing may become anything.
  | ([Sort<Awaited<Old[1]>>] extends ["undefined"]
      ? Untouched<Old[1], New[1], W, D>
      : At<"()", Union<Old[1], New[1], W, D>>)
  | (number extends Old[0]["length"] ? At<"(...)", Union<Old[0][number], New[0][number], Reversed<W>, D>> : never)
  | {
      [Place in Places<Old[0]>]: Place extends keyof New[0]
        ? At<`(${Place})`, Union<Old[0][Place], New[0][Place], Reversed<W>, D>>
        : `(${Place}) is gone`;
    }[Places<Old[0]>]
  | (W extends "gets"
      ? `(${Exclude<Needed<Pick<New[0], Places<New[0]>>>, Places<Old[0]>> & string}) is now needed`
      : never);

type Untouched<Old, New, W extends Way, D> = W extends "gives"
  ? At<"()", Union<Old, New, W, D>>
  : unknown extends Awaited<Old>
    ? At<"()", Union<Old, New, W, D>>
    : never;

type Named<Value> = {
  [Key in keyof Value as string extends Key ? never : number extends Key ? never : Key]: Value[Key];
};
type Needed<Value> = { [Key in keyof Value]-?: Value extends Record<Key, Value[Key]> ? Key : never }[keyof Value];

type Fields<Old, New, W extends Way, D> = [Old, 7 extends (D & unknown[])["length"] ? false : true] extends [
  LarchMade,
  true,
]
  ? never
  :
      | { [Key in keyof Named<Old>]-?: At<`.${Key & string}`, Field<Old, New, Key, W, D>> }[keyof Named<Old>]
      | (string extends keyof Old ? At<"[key]", Field<Old, New, string, W, D>> : never)
      | (W extends "gives" ? `.${Exclude<Needed<Named<New>>, Needed<Named<Old>>> & string} is now needed` : never);

type Field<Old, New, Key, W extends Way, D> = Key extends keyof New
  ? [Key, Old] extends [HelpText, { readonly type: string }]
    ? never
    : Union<Old[Key & keyof Old], New[Key], W, D>
  : " is gone";

/** Of a flag's definition. */
type HelpText = "description" | "negativeDescription" | "valueHint";
