/** A built-in that came after 0.1.0, and whose name the user has for something else. */
export interface Shadowed {
  kind: "command" | "vendor";
  name: string;
  /** `table` is a `[vendors.NAME]` of another type. */
  by: "plugin" | "alias" | "table";
  /** The name that still reaches the built-in. */
  builtIn: string;
}
