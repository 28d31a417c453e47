import { planFiles } from "larch/internal";

/** The files that the plan says will change, and the diff lacks. */
export function leftOut(plan: string, changed: string[]): string[] {
  const isChanged = (path: string): boolean => {
    const [folder, glob] = [`${path.replace(/\/$/, "")}/`, new Bun.Glob(path)];
    return changed.some((name) => name === path || name.startsWith(folder) || glob.match(name));
  };
  return planFiles(plan).flatMap(({ action, path }) => (action === "MAY_UPDATE" || isChanged(path) ? [] : [path]));
}
