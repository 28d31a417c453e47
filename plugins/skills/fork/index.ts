import { sameSlug } from "larch/internal";
import { defineCommand, plural } from "larch/plugin";
import { compare, mirror } from "./mirror.ts";
import { openNetwork } from "./network.ts";
import { findPair } from "./pair.ts";
import { setRemotes } from "./remotes.ts";

export default defineCommand({
  name: "fork",
  description: "Set up this clone to contribute from a fork, and keep it from pushing upstream",
  args: {
    upstream: { type: "string", valueHint: "OWNER/NAME", description: "The repository to contribute to" },
    fork: { type: "string", valueHint: "OWNER/NAME", description: "Your fork of it" },
    "mirror-confirmed": { type: "boolean", description: "Overwrite the fork's branches with upstream's" },
  },

  async run(host, args) {
    const repository = await host.repository();
    const home = await host.forge();
    const pair = await findPair(host, home, args);
    const fields = { fork: pair.fork.slug, upstream: pair.upstream.slug };
    const isForkHere = sameSlug((await home.info()).slug, fields.fork);

    await setRemotes(repository, pair, isForkHere);
    if (host.env.GH_REPO && !isForkHere)
      host.warn(`GH_REPO no longer names origin. Unset it, or set it to ${fields.fork}.`);
    const network = await openNetwork(repository, home);
    await network(["fetch", "--prune", "--no-prune-tags", "--multiple", "origin", "upstream"]);
    const ready = `origin is ${fields.fork}. upstream is ${fields.upstream}, and cannot be pushed to.`;

    const differences = await compare(network);
    if (!args["mirror-confirmed"] || differences.length === 0) {
      const differing = differences.filter(({ fork }) => fork).map(({ branch }) => branch);
      const hint = `The fork differs from upstream on ${differing.join(", ")}. --mirror-confirmed overwrites that.`;
      return { outcome: "configured", message: ready, hint: differing[0] && hint, ...fields, differences };
    }
    // A new host, since this one remembers GitHub's answers.
    const fresh = host.derive({ env: { ...host.env } });
    const backup = await mirror(repository, network, differences, async () =>
      findPair(fresh, await fresh.forge(), fields),
    );
    const message = `${ready} Set ${plural(differences.length, "ref")} of the fork to upstream's.`;
    const hint = differences.some(({ fork }) => fork)
      ? `What was there is kept in this clone, under ${backup}/.`
      : undefined;
    return { outcome: "mirrored", message, hint, ...fields, differences, backup };
  },
});
