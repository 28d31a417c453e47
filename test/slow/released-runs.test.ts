// Each cut is the whole world, GitHub too, as a release left it just after one write to its journal.
import { describe, test } from "bun:test";
import { expectDesigned, expectMerged, watchPublished } from "../released/expectations.ts";
import { RELEASES, readCuts } from "../released/recording/format.ts";
import { restore } from "../released/recording/restore.ts";
import { designWorld, issueWorld } from "../released/worlds.ts";

const SWEEPS = [
  ["issue-each-step", issueWorld, expectMerged],
  ["design-each-step", designWorld, expectDesigned],
] as const;

for (const release of RELEASES) {
  for (const [name, createWorld, expectEnd] of SWEEPS) {
    describe(`${name} of ${release} goes on after`, () => {
      test.each(readCuts(release, name).map((cut) => [cut.at, cut]))("%s", async (_, cut) => {
        using world = createWorld();
        restore(world, cut);
        const expectPublishedKept = watchPublished(world);
        expectEnd(world, cut, await world.json(["resume", cut.run]));
        expectPublishedKept();
      });
    });
  }
}
