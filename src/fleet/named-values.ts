/** Postgres knows only `$1`, `$2` and so on. This numbers the `$name`s of a statement, and orders their values. */
export function bindNames(sql: string, named: Record<string, unknown>): [sql: string, values: unknown[]] {
  const names: string[] = [];
  const numbered = sql.replace(/\$([a-z]\w*)/gi, (_, name: string) => {
    if (!Object.hasOwn(named, name)) throw new Error(`The statement has no value for $${name}.`);
    if (!names.includes(name)) names.push(name);
    return `$${names.indexOf(name) + 1}`;
  });
  return [numbered, names.map((name) => named[name])];
}
