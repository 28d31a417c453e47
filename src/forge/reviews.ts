import { sha256 } from "../base/text.ts";
import { redact } from "../safety/redact.ts";
import type { CodeHost, RawReviewComment } from "./adapter-parts.ts";
import { toComment } from "./comments.ts";
import type { Connection } from "./connection.ts";
import { unlessStatus } from "./faults.ts";
import { markedBody, renderMarker } from "./markers.ts";
import { MAX_BODY, outgoingBody } from "./outgoing.ts";
import type { People, ReviewNote, Reviews, ReviewThread } from "./types.ts";

export function createReviews({ once, warn, title }: Connection, host: CodeHost, people: People): Reviews {
  const raw = host.reviews;

  async function unposted(number: number, notes: ReviewNote[]): Promise<ReviewNote[]> {
    let posted = "";
    for (const { body, author } of [...(await raw.list(number)), ...(await raw.comments(number))]) {
      if (body.includes("<!-- larch:note ") && (await people.trusts(author))) posted += body;
    }
    return notes.filter((note) => !posted.includes(renderMarker(noteMarker(note))));
  }

  return {
    async list(number) {
      const reviews = await raw.list(number);
      return Promise.all(reviews.map(async (one) => ({ ...(await toComment(one, people)), verdict: one.verdict })));
    },
    async post(number, { commit, summary, notes }) {
      const fresh = await unposted(number, [...new Map(notes.map((note) => [note.key, note])).values()]);
      if (fresh.length === 0) return 0;
      const lines = new Map((await host.files(number)).map(({ path, patch }) => [path, linesOf(patch ?? "")]));
      const submit = (inline: ReviewNote[]): Promise<boolean> => {
        const comments = inline.map((note) => {
          return { path: note.path, line: note.line, body: markedBody(noteMarker(note), note.text) };
        });
        const others = fresh.filter((note) => !inline.includes(note));
        const body = renderBody(outgoingBody(summary, 4000), others);
        return once(
          async () => (await unposted(number, fresh)).length === 0 || undefined,
          () => raw.create(number, { commit, body, comments }).then(() => true),
        );
      };
      // One comment off the diff can make a forge refuse the whole review.
      const onDiff = fresh.filter(({ path, line }) => lines.get(path)?.some(([from, to]) => line >= from && line < to));
      if (!(onDiff.length > 0 && (await unlessStatus([422], submit(onDiff))))) await submit([]);
      return fresh.length;
    },
    async unresolved(number) {
      const [comments, resolved] = await Promise.all([raw.comments(number), raw.resolved(number)]);
      if (!resolved) warn(`${title} does not say which review threads are resolved, so all count as open.`);
      const threads = new Map<number, ReviewThread>();
      for (const comment of comments.sort((a, b) => a.id - b.id)) {
        const { thread: id, path, line, hunk } = comment;
        threads.getOrInsert(id, { id, path, line, hunk, comments: [] }).comments.push(await toComment(comment, people));
      }
      for (const id of resolved ?? []) threads.delete(id);
      return [...threads.values()];
    },
    async reply(number, thread, marker, text) {
      let first: RawReviewComment | undefined;
      const find = async (): Promise<true | undefined> => {
        const said = (await raw.comments(number)).filter((comment) => comment.thread === thread);
        first = said.find(({ id }) => id === thread) ?? said[0];
        const comments = await Promise.all(said.map((comment) => toComment(comment, people)));
        return comments.some((comment) => comment.marker === marker) || undefined;
      };
      // A thread that was deleted needs no answer.
      await once(find, async () => first && raw.reply(number, first, markedBody(marker, text)).then(() => true));
    },
    resolve: (number, thread) =>
      once(
        async () => undefined,
        async () => (await raw.resolve?.(number, thread)) ?? false,
      ),
  };
}

function noteMarker({ key }: ReviewNote): string {
  return `note v1 ${sha256(key).slice(0, 16)}`;
}

/** The ranges of new lines that a patch shows, each without its end. */
function linesOf(patch: string): [number, number][] {
  return [...patch.matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)].map(([, from, count = "1"]) => [
    Number(from),
    Number(from) + Number(count),
  ]);
}

/** The notes share the room evenly, so that a long one pushes out no other. */
function renderBody(summary: string, notes: ReviewNote[]): string {
  const room = Math.floor((MAX_BODY - summary.length) / Math.max(notes.length, 1)) - 100;
  const parts = notes.map((note) => {
    const text = outgoingBody(redact(`\`${note.path}:${note.line}\`\n\n${note.text}`), room);
    return `${renderMarker(noteMarker(note))}\n${text}`;
  });
  return [summary, ...parts].join("\n\n---\n\n");
}
