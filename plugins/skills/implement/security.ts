import { type Finding, publishable, type Run } from "larch/plugin";
import type { WorkReport } from "./types.ts";

type Withheld = Pick<Finding, "title" | "body"> & Partial<Pick<Finding, "file" | "line">>;

/** The security findings that this change does not fix, and that are never published. */
export function withheld({ findings, out_of_scope }: Pick<WorkReport, "findings" | "out_of_scope">): Withheld[] {
  const unfixed = [...findings.filter(({ state }) => state === "deferred" || state === "open"), ...out_of_scope];
  const open = publishable(unfixed);
  const secret: Withheld[] = unfixed.filter((item) => !open.includes(item));
  return secret.map(({ title, body, file, line }) => ({ title, body, file, line }));
}

/** `larch status` shows each until the user has seen it. */
export function withholdSecurity(run: Run, name: string, built: WorkReport): Promise<void> {
  return run.step(name, () => {
    for (const value of withheld(built)) run.record({ type: "fact", name: "security_finding", value });
  });
}
