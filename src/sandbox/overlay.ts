import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { words } from "./environment.ts";
import { attempt } from "./paths.ts";
import type { Overlay } from "./types.ts";

export interface Mounter {
  bwrap: string;
  mount: string;
}

/** Each pair of arguments up to `--` is a folder, and the options of the overlay to mount on its `merged`. */
const MOUNT = `mount=$1; shift
while [ "$1" != -- ]; do
  cd "$1" && "$mount" -n -t overlay -o "$2" overlay merged || exit 125
  shift 2
done
shift; cd /; exec "$@"`;

/** Where the overlay of this number is mounted, before the sandbox shows it at its own places. */
export function mergedFolder(folder: string, number: number): string {
  return join(folder, `overlay-${number}`, "merged");
}

/**
 * The start of a command line that mounts the overlays in a namespace of their own, and then runs the sandbox in it.
 * bubblewrap's own flags for this are newer than Debian 12, and cannot show one overlay at two places.
 */
export function mountOverlays(
  overlays: Overlay[],
  folder: string,
  { bwrap, mount }: Mounter,
  cleanup: AsyncDisposableStack,
): string[] {
  const pairs = overlays.flatMap(({ lower, upper }, number) => {
    const merged = mergedFolder(folder, number);
    const beside = (name: string): string => join(merged, "..", name);
    for (const path of [merged, beside("work"), beside("empty")]) mkdirSync(path, { recursive: true });
    // Linux leaves these with no rights at all, and only root could then delete them.
    cleanup.defer(() => {
      for (const name of words("work/work work/work/incompat work/work/incompat/volatile")) {
        attempt(() => chmodSync(beside(name), 0o700));
      }
    });
    // Under these names, a comma or a colon in a path does no harm.
    const names = lower.map((_, at) => `lower-${at}`);
    for (const [at, path] of lower.entries()) symlinkSync(path, beside(`lower-${at}`));
    if (upper === undefined) return [beside("."), `lowerdir=${[...names, "empty"].join(":")},userxattr`];
    symlinkSync(upper, beside("upper"));
    // Without `volatile`, the end of each call would wait until the whole disk is written out.
    return [beside("."), `lowerdir=${names.join(":") || "empty"},upperdir=upper,workdir=work,userxattr,volatile`];
  });
  const namespace = words("--unshare-user --uid 0 --gid 0 --cap-add ALL --dev-bind / / --die-with-parent --");
  return [bwrap, ...namespace, "/bin/sh", "-c", MOUNT, "larch", mount, ...pairs, "--"];
}
