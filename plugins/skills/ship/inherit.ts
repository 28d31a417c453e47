import { changedPaths, type Dossier, dismissalOf, filesOf, inheritDossier } from "larch/internal";
import type { Run } from "larch/plugin";

/** What an earlier run left in doubt on the user's branch. A finding lapses once they dismiss it or change its file. */
export async function inherit(run: Run, branch: string, head: string): Promise<Dossier> {
  const dossier = await inheritDossier(run, branch, head);
  const { findings, commit = head } = dossier;
  if (findings.length === 0) return dossier;
  const [changed, dismissals] = await Promise.all([
    changedPaths(await run.repository(), commit, head),
    (await run.memory()).dismissals(findings.map(({ file }) => file)),
  ]);
  const open = findings.filter(
    (one) => !dismissalOf(one, dismissals) && !filesOf(one).some((file) => changed.includes(file)),
  );
  return { ...dossier, findings: open };
}
