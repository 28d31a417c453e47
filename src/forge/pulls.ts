import { refusal } from "../base/errors.ts";
import { redact } from "../safety/redact.ts";
import type { CodeHost, RawPull } from "./adapter-parts.ts";
import { readBlock, writeBlock } from "./blocks.ts";
import { createComments, isSince } from "./comments.ts";
import type { Connection } from "./connection.ts";
import { mapUnfenced, scanLines } from "./markdown.ts";
import { defuse, MAX_BODY, outgoingBody, outgoingTitle } from "./outgoing.ts";
import type { Issues, People, Pull, PullRequest, Pulls, Readiness, Remote } from "./types.ts";

const MAX_TEMPLATE = 10_000;
const MAX_DESCRIPTION = 20_000;
const LOOKS_FOR_HEAD = 10;
const BETWEEN_LOOKS_MS = 500;

/** The line that opens larch's part of the body. `#7` would name the code host's own issue, so a tracker's has words. */
export const CLOSING_LINE = /^(?:Closes #(\d+)|For issue (\d+) at \S+)\s*/;

const MERGE_STATES: Record<Readiness, string> = {
  ready: "clean",
  unstable: "unstable",
  behind: "behind",
  conflicts: "dirty",
  blocked: "blocked",
  unknown: "unknown",
};

interface Neighbours {
  remote: Remote;
  people: People;
  /** Where the tracker is on another server. */
  foreignIssues?: Issues;
}

export function createPulls(connection: Connection, host: CodeHost, neighbours: Neighbours): Pulls {
  const { remote, people, foreignIssues } = neighbours;

  async function closingLine({ closes }: PullRequest): Promise<string> {
    if (closes === undefined) return "";
    if (!foreignIssues) return `Closes #${closes}\n\n`;
    return `${defuse(redact(`For issue ${closes} at ${(await foreignIssues.get(closes)).url}`))}\n\n`;
  }

  const pulls: Pulls = {
    get: async (number) => toPull(await host.pull(number)),
    async from(slug, branch) {
      const all = (await host.pullsFrom(slug, branch)).filter((pull) => pull.head.branch === branch);
      return newestFirst(all);
    },
    into: async (branch) =>
      newestFirst(
        (await host.pullsInto(branch)).filter(({ state, base }) => state === "open" && base.branch === branch),
      ),
    since: async (time) =>
      newestFirst((await host.pullsSince(time)).filter(({ updatedAt }) => isSince(updatedAt, time))),
    async publish(request) {
      const { headSlug, branch, base, draft = false } = request;
      const closing = await closingLine(request);
      const template = request.template ? `\n\n${outgoingBody(request.template, MAX_TEMPLATE)}` : "";
      const first = withSummary(writeBlock("", "summary", "") + template, closing, request);
      const fields = { headSlug, branch, base, draft, title: outgoingTitle(request.title), body: first };
      const isIt = ({ state, number }: Pull): boolean =>
        request.number === undefined ? state === "open" : number === request.number;
      const pull = await connection.once(
        async () => (await pulls.from(headSlug, branch)).find(isIt),
        async () => toPull(await host.createPull(fields)),
      );
      const body = withSummary(pull.body, closing, request);
      return body === pull.body ? pull : toPull(await host.editPull(pull, { body }));
    },
    async edit(number, changes) {
      const pull = await pulls.get(number);
      const title = changes.title ? outgoingTitle(changes.title) : pull.title;
      const body = changes.description === undefined ? pull.body : withDescription(pull, changes.description);
      if (title === pull.title && body === pull.body) return;
      await host.editPull(pull, { ...(title !== pull.title && { title }), ...(body !== pull.body && { body }) });
    },
    async fetchHead({ number, head }) {
      // The server moves this ref a moment after the push.
      for (let looks = 1; ; looks++) {
        const commit = await remote.fetch(host.pullRef(number));
        if (!commit || commit === head.commit || looks === LOOKS_FOR_HEAD) return commit;
        await Bun.sleep(BETWEEN_LOOKS_MS);
      }
    },
    templateFolders: host.templateFolders ?? [""],
    comments: createComments(connection, host, people),
    people,
    files: (number) => host.files(number),
    merge: (pull, request) =>
      host.merge(
        { author: "", updatedAt: "", readiness: "unknown", ...pull },
        { ...request, title: outgoingTitle(request.title), message: outgoingBody(request.message) },
      ),
    queueEvents: async (number) => (await host.queue?.events(number)) ?? [],
    isInQueue: async (number) => (host.queue ? host.queue.holds(number) : false),
  };
  return pulls;
}

/** The issue that larch's part of the body closes. */
export function closedIssue(pull: Pull | undefined): number | undefined {
  const block = readBlock(pull?.body ?? "", "summary");
  const [, own, foreign] = (block.status === "found" && CLOSING_LINE.exec(block.content)) || [];
  return Number(own ?? foreign) || undefined;
}

function toPull(raw: RawPull): Pull {
  return { ...raw, nodeId: raw.nodeId ?? "", mergeState: raw.mergeState ?? MERGE_STATES[raw.readiness] };
}

function newestFirst(pulls: RawPull[]): Pull[] {
  return [...new Map(pulls.map((pull) => [pull.number, toPull(pull)])).values()].sort((a, b) => b.number - a.number);
}

/** What people wrote around larch's block stays. A body whose markers they broke is left alone. */
function withSummary(current: string, closing: string, { body }: PullRequest): string {
  const block = readBlock(current, "summary");
  const room = MAX_BODY - 500 - (current.length - (block.status === "found" ? block.written.length : 0));
  if (block.status === "malformed" || room < 500) return current;
  // It comes first, where nothing in the text can hide it.
  return writeBlock(current, "summary", closing + outgoingBody(body, room));
}

/** A line that people wrote, and that is kept, still mentions and closes what it did. */
function withDescription({ number, body }: Pull, description: PullRequest["body"]): string {
  const block = readBlock(body, "summary");
  const theirs = scanLines(block.rest).lines.flatMap(({ text, fenced }) => (fenced ? [] : text.trimEnd()));
  const originals = new Map<string, string>(theirs.map((line) => [defuse(redact(line)), line]));
  const outside = mapUnfenced(outgoingBody(description, MAX_DESCRIPTION), (line) =>
    line.replace(/^.+/, (text) => originals.get(text.trimEnd()) ?? text),
  );
  const whole = block.status === "found" ? `${writeBlock("", "summary", block.written)}\n\n${outside}` : outside;
  if (whole.length <= MAX_BODY) return whole.trimEnd();
  throw refusal("TOO_LARGE", `The body of #${number} would pass ${MAX_BODY} characters.`, "Shorten it.");
}
