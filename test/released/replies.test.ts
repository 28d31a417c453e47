// reply-schemas.json holds the JSON Schema that the release sent for each kind of agent call.
import { expect, test } from "bun:test";
import fc from "fast-check";
import * as v from "valibot";
import { AnswerReply } from "../../plugins/skills/ask/evidence.ts";
import { FirstReply } from "../../plugins/skills/ask/on-copy.ts";
import { Reply as ScribeReply } from "../../plugins/skills/consolidate/index.ts";
import { Audit as DependencyAudit } from "../../plugins/skills/deps/propose.ts";
import { AdvisorReply } from "../../plugins/skills/design/approval.ts";
import { ArgumentReply } from "../../plugins/skills/design/debate.ts";
import { DrafterReply } from "../../plugins/skills/design/draft.ts";
import { PartitionReply } from "../../plugins/skills/design/partition.ts";
import { DiagramReply } from "../../plugins/skills/design/publish.ts";
import { AssessorReply } from "../../plugins/skills/design/review.ts";
import { ScopeReply } from "../../plugins/skills/design/scope.ts";
import { ModeratorReply, SketchReply } from "../../plugins/skills/design/sketches.ts";
import { Rollup } from "../../plugins/skills/dream/summaries.ts";
import { Audit as PlanAudit } from "../../plugins/skills/implement/audit.ts";
import { Judgement } from "../../plugins/skills/issue/duplicates.ts";
import { Conclusions, PlannerReply } from "../../plugins/skills/research/replies.ts";
import { ProverReply } from "../../plugins/skills/review/prove.ts";
import { gained } from "../../src/agent/gained.ts";
import { readReply, strictSchema } from "../../src/agent/reply.ts";
import { WriterReply } from "../../src/api/writer-reply.ts";
import { ReviewerReply, ScoutReply, VoterReply } from "../../src/panel/calls/replies.ts";
import { strictFaults } from "../support/strict-schema.ts";
import released from "./reply-schemas.json";

const today = {
  writer: WriterReply,
  reviewer: ReviewerReply,
  voter: VoterReply,
  scout: ScoutReply,
  prover: ProverReply,
  auditor: PlanAudit,
  explorer: ScopeReply,
  sketcher: SketchReply,
  moderator: ModeratorReply,
  debater: ArgumentReply,
  drafter: DrafterReply,
  assessor: AssessorReply,
  partitioner: PartitionReply,
  diagrammer: DiagramReply,
  advisor: AdvisorReply,
  asker: FirstReply,
  "asker, again": AnswerReply,
  planner: PlannerReply,
  researcher: Conclusions,
  "triager of a draft": Judgement,
  "triager of dependencies": DependencyAudit,
  "scribe of a commit": ScribeReply,
  "scribe of a rollup": Rollup,
};

/** Values with exactly the keys of a JSON Schema. */
function fitting({ type, anyOf, items, properties, enum: choices }) {
  if (choices) return fc.constantFrom(...choices);
  if (anyOf) return fc.oneof(...anyOf.map(fitting));
  if (type === "array") return fc.array(fitting(items), { maxLength: 3 });
  if (type === "object")
    return fc.record(Object.fromEntries(Object.entries(properties).map(([key, one]) => [key, fitting(one)])));
  return { string: fc.string(), number: fc.nat(), integer: fc.nat(), boolean: fc.boolean(), null: fc.constant(null) }[
    type
  ];
}

test.each(Object.keys(released))("a reply with the released keys is valid (a new key needs `gained`): %s", (name) => {
  const isValid = fc.property(fitting(released[name]), (reply) => {
    expect(readReply({ reply }, { reply: today[name] }, "/runs/tree").problems).toBeUndefined();
  });
  fc.assert(isValid, { seed: 1, numRuns: 50 });
  expect(strictFaults(strictSchema(today[name]))).toEqual([]);
});

test("a gained key is asked of models at any depth, and has its default where a vendor leaves it out", () => {
  const Item = v.object({ at: v.number(), tags: v.pipe(gained(v.array(v.string()), []), v.description("Its tags.")) });
  const reply = v.object({
    items: v.nullable(v.array(v.pipe(Item, v.description("An item.")))),
    proof: gained(v.nullable(v.object({ sure: gained(v.boolean(), false) })), null),
  });
  const schema = strictSchema(reply);
  expect(strictFaults(schema)).toEqual([]);
  expect(schema.properties.items.anyOf[0].items).toMatchObject({
    required: ["at", "tags"],
    properties: { tags: { description: "Its tags." } },
  });

  const read = (given) => readReply({ reply: given }, { reply }, "/runs/tree");
  expect(read({ items: [{ at: 1 }] })).toEqual({ reply: { items: [{ at: 1, tags: [] }], proof: null } });
  expect(read({ items: null, proof: {} })).toEqual({ reply: { items: null, proof: { sure: false } } });
  expect(read({ items: [{ at: 1, tags: ["a"] }] }).reply.items).toEqual([{ at: 1, tags: ["a"] }]);
  expect(read({ items: [{ at: 1, tags: 1 }] }).problems).toEqual([expect.stringMatching(/^items\.0\.tags:/)]);
});
