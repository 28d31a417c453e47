import { posix } from "node:path";
import { isInside, joinPath, type Placed } from "./layout.ts";
import { type Check, COSTS, inFolder, type Member, type Part } from "./project.ts";

/** A project, or one of its members, with its folder from the top of the repository. */
interface Node {
  project: Placed;
  member?: Member;
  path: string;
  part: Part;
}

/** The commands of all checks, cheapest first. */
export function allChecks(projects: Placed[]): string[] {
  return inOrder(projects.flatMap((project) => placed(project, project.checks)));
}

/** The checks of the projects that hold these files, and of their dependents. All, where that is in doubt. */
export function affectedChecks(projects: Placed[], changed: string[]): string[] {
  const nodes = projects
    .filter(({ checks, toolchain }) => toolchain && checks.length > 0)
    .flatMap((project): Node[] => [
      { project, path: project.path, part: project },
      ...(project.members ?? []).map((member) => ({
        project,
        member,
        path: joinPath(project.path, member.path),
        part: member,
      })),
    ]);
  const affected = new Set<Node>();
  for (const file of changed) {
    const owners = ownersOf(file, nodes);
    // A workspace's own folder holds what all share.
    const isShared = owners.every(({ member, path, project }) => !member && path === "" && project.members?.length);
    if (isShared) return allChecks(projects);
    for (const owner of owners) affected.add(owner);
  }
  const named = new Map(nodes.map((node) => [node, foldersNamedBy(node)]));
  for (const node of affected) {
    for (const other of nodes) if (dependsOn(other, node, named.get(other) ?? [])) affected.add(other);
  }

  const checks = projects.flatMap((project) => {
    const own = [...affected].filter((node) => node.project === project);
    const members = (project.members ?? []).filter((member) => own.some((node) => node.member === member));
    // A project can read all that lies in its folder.
    const holds = changed.some((file) => isInside(file, project.path));
    if (own.length === 0) return holds ? placed(project, project.checks) : [];
    const isWhole = own.some(({ member }) => !member) || members.length === project.members?.length;
    return placed(project, isWhole ? project.checks : (project.checksOf?.(members) ?? project.checks));
  });
  return checks.length > 0 ? inOrder(checks) : allChecks(projects);
}

/** The innermost. A member at its workspace's top takes only its sources from the workspace. */
function ownersOf(file: string, nodes: Node[]): Node[] {
  const around = nodes.filter(({ path, member }) =>
    (member?.sources ?? [""]).some((source) => isInside(file, joinPath(path, source))),
  );
  const depth = around.reduce((longest, { path }) => Math.max(longest, path.length), 0);
  const nearest = around.filter(({ path }) => path.length === depth);
  const isTaken = (node: Node): boolean => nearest.some(({ project, member }) => member && project === node.project);
  return nearest.filter((node) => node.member || !isTaken(node));
}

function dependsOn(node: Node, other: Node, folders: string[]): boolean {
  const isSameWorkspace = node.project === other.project;
  if (isSameWorkspace && !other.member) return true;
  if (isSameWorkspace && !node.member) return false;
  const isKin = node.project.toolchain === other.project.toolchain;
  if (isKin && other.part.name !== undefined && node.part.needs?.includes(other.part.name)) return true;
  return folders.some((folder) => (other.path === "" ? folder === "" : isInside(folder, other.path)));
}

/** Where the relative paths in a manifest lead, as in `file:../lib` or `replace a => ../a`. */
function foldersNamedBy({ path, part }: Node): string[] {
  const paths = part.manifest?.replaceAll("\\", "/").match(/(?<![\w./])\.\.(?:\/[\w.@+-]*)*/g) ?? [];
  return paths.map((relative) => joinPath(posix.join(path, relative)));
}

function placed({ path }: Placed, checks: Check[]): Check[] {
  return checks.map(({ command, cost }) => ({ command: inFolder(path, command), cost }));
}

function inOrder(checks: Check[]): string[] {
  return checks.toSorted((a, b) => COSTS.indexOf(a.cost) - COSTS.indexOf(b.cost)).map(({ command }) => command);
}
