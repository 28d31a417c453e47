// The parts of GitHub's answers that more than one module reads.
import { ifOffered } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";

export const Prose = v.nullish(v.string(), "");
export const Sha = v.pipe(v.string(), v.regex(/^[\da-f]{40,64}$/));

/** GitHub shows a deleted account as "ghost". */
export const Author = v.pipe(
  v.nullish(v.object({ login: v.string() }), { login: "ghost" }),
  v.transform((user) => user.login),
);

/** GraphQL names an app without the suffix that REST gives it. */
export const Actor = v.pipe(
  v.object({ __typename: v.optional(v.string()), login: v.string() }),
  v.transform(({ __typename, login }) => (__typename === "Bot" ? `${login.replace(/\[bot\]$/, "")}[bot]` : login)),
);

export const CommentReply = v.object({
  id: v.number(),
  html_url: Prose,
  user: Author,
  author_association: Prose,
  body: Prose,
  created_at: Prose,
  updated_at: Prose,
});

interface Connection<Node> {
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
  nodes: Node[];
}

export function connectionOf<Node>(node: v.GenericSchema<unknown, Node>): v.GenericSchema<unknown, Connection<Node>> {
  const pageInfo = v.object({ hasNextPage: v.boolean(), endCursor: v.nullish(v.string()) });
  return v.object({ pageInfo, nodes: v.array(node) });
}

/** Every page of a query about one issue or pull request. Undefined without GraphQL. */
export async function readNodes<Node>(
  client: Client,
  query: string,
  number: number,
  schema: v.GenericSchema<unknown, Connection<Node>>,
): Promise<Node[] | undefined> {
  const nodes: Node[] = [];
  for (let after: string | null | undefined; ; ) {
    const page = await ifOffered(client.graphql(query, { number, after }, schema));
    if (!page) return undefined;
    nodes.push(...page.nodes);
    if (!page.pageInfo.hasNextPage) return nodes;
    after = page.pageInfo.endCursor;
  }
}
