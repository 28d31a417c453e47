import { expect, test } from "bun:test";
import { bindNames } from "../../src/fleet/named-values.ts";

test("each name gets one number, and a name without a value is an error", () => {
  const values = { event: undefined, events: ["$event"], unused: 1 };
  expect(bindNames("SELECT $events::text[], $event, $events", values)).toEqual([
    "SELECT $1::text[], $2, $1",
    [["$event"], undefined],
  ]);
  expect(() => bindNames("SELECT $evnet", values)).toThrow("no value for $evnet");
});
