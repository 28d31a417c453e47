import { fetchBase, findSecrets, MAX_REDACT_LENGTH } from "larch/internal";
import { hasCode, type Run, redact, refusal } from "larch/plugin";
import type { Shipment } from "./shipment.ts";

const MAX_SHOWN = 10;
/** Each message is indented, and a patch without context has no other line that is. */
const PATCHES = ["--stdin", "--always", "--format=commit %H%n%w(0,1,1)%B", "--unified=0", "--find-renames"];

/** People's own commits have passed none of larch's commit rules, and a push cannot be taken back. */
export async function guardSecrets(run: Run, shipment: Shipment): Promise<void> {
  const { tree, lease, branch, input } = shipment;
  if (tree.head === lease) return;
  const found = await run.step("scan", async () => (await scanUnpushed(shipment)).slice(0, MAX_SHOWN).join("; "));
  if (!found) return;
  const question = `${branch} may hold a secret: ${found}. Cancel, or push it as it is?`;
  const meanings = { cancel: "End the run, and push nothing.", push: "It is no secret: push the commits as they are." };
  if ((await run.gate("secret", { question, choices: ["cancel", "push"], meanings })) === "push") return;
  if (input.source) await run.discard(tree, { branch: true });
  const hint = "Take it out of the commit itself, as with `git rebase -i`, then run `larch ship`.";
  throw refusal("SECRET_IN_COMMIT", `${branch} was not pushed, as it may hold a secret: ${found}.`, hint);
}

/** Commit by commit, since a secret that a later one removes is published too. */
async function scanUnpushed(shipment: Shipment): Promise<string[]> {
  const { repository, tree, lease } = shipment;
  // A commit that was only rebased is public already.
  const range = lease ? ["--cherry-pick", "--right-only", `${lease}...${tree.head}`] : [tree.head];
  const stdin = await repository.git(["rev-list", "--reverse", ...range, `^${await fetchBase(shipment)}`]);
  try {
    const log = await repository.git(["diff-tree", ...PATCHES], { stdin, maxBytes: MAX_REDACT_LENGTH });
    return `\n${log}`.split("\ncommit ").flatMap(scanCommit);
  } catch (error) {
    if (hasCode(error, "TOO_LARGE")) return ["its commits are too large to scan"];
    throw error;
  }
}

function scanCommit(text: string): string[] {
  const [header = "", ...files] = text.split("\ndiff --git ");
  const [commit = "", ...message] = header.split("\n ");
  const places = [{ place: "its message", lines: message }, ...files.map(additionsIn)];
  return places.flatMap(({ place, lines }) => {
    const kinds = findSecrets(lines.join("\n"));
    return kinds.length > 0 ? redact(`commit ${commit.slice(0, 8)}, in ${place} (${kinds.join(", ")})`) : [];
  });
}

function additionsIn(patch: string): { place: string; lines: string[] } {
  const [name = "", ...lines] = patch.split("\n").flatMap((line) => (line.startsWith("+") ? line.slice(1) : []));
  return { place: name.replace(/^\+\+ "?b\/|"?\t?$/g, ""), lines };
}
