import * as v from "valibot";

export interface Commands {
  setup?: string;
  checks: string[];
}

/** The files at the top of a project. */
export interface Project {
  /** A file or folder at the top. */
  has(name: string): boolean;
  /** Empty where there is no such file. */
  read(name: string): Promise<string>;
}

/** A manifest's table, empty where it is missing or is something else. */
export const Table = v.fallback(v.record(v.string(), v.unknown()), {});
