import type { Discussions, RawComment } from "./adapter-parts.ts";
import type { Connection } from "./connection.ts";
import { unlessGone } from "./faults.ts";
import { markedBody, openingMarker, withoutMarkers } from "./markers.ts";
import type { Comment, Comments, People } from "./types.ts";

const MAX_REMEMBERED = 10_000;

export function createComments(connection: Connection, { comments: raw }: Discussions, people: People): Comments {
  /** What each comment is on. Some forges find a comment only through that. */
  const parents = new Map<number, number>();
  const read = (comment: RawComment, number: number): Promise<Comment> => {
    parents.delete(comment.id);
    parents.set(comment.id, number);
    if (parents.size > MAX_REMEMBERED) parents.delete(parents.keys().next().value ?? 0);
    return toComment(comment, people);
  };

  const comments: Comments = {
    list: async (number) => Promise.all((await raw.list(number)).map((comment) => read(comment, number))),
    async since(time) {
      const found = (await raw.since(time)).filter(({ updatedAt }) => isSince(updatedAt, time));
      const sorted = found.sort((a, b) => a.id - b.id);
      return Promise.all(
        sorted.map(async (one) => ({ ...(await read(one, one.number)), number: one.number, body: one.body })),
      );
    },
    once: (number, marker, text) =>
      connection.once(
        async () => (await comments.list(number)).find((comment) => comment.marker === marker),
        async () => {
          const comment = await raw.create(number, markedBody(marker, text));
          connection.learnAccount(comment.author);
          return read(comment, number);
        },
      ),
    async upsert(number, marker, text) {
      const comment = await comments.once(number, marker, text);
      const isCurrent = comment.text === withoutMarkers(markedBody(marker, text));
      return isCurrent ? comment : comments.edit(comment.id, marker, text);
    },
    edit: async (id, marker, text) => toComment(await raw.edit(id, markedBody(marker, text), parents.get(id)), people),
    remove: (id) => unlessGone(raw.remove(id, parents.get(id))),
    async react(id, reaction) {
      const { react } = raw;
      if (!react) return false;
      return connection.once<boolean>(
        async () => undefined,
        () => unlessGone(react(id, reaction, parents.get(id))).then(() => true),
      );
    },
  };
  return comments;
}

/** A marker counts only from someone who is trusted. */
export async function toComment(raw: RawComment, people: People): Promise<Comment> {
  const { id, url, author, body, createdAt, updatedAt } = raw;
  const marker = openingMarker(body);
  return {
    id,
    url,
    author,
    text: withoutMarkers(body),
    marker: marker && (await people.trusts(author)) ? marker : undefined,
    createdAt,
    updatedAt,
    edited: Date.parse(updatedAt) > Date.parse(createdAt),
  };
}

/** Forges count whole seconds. A time that cannot be read is not taken for an old one. */
export function isSince(at: string, time: Date): boolean {
  return !(Date.parse(at) < Math.floor(time.getTime() / 1000) * 1000);
}
