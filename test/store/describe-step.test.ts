import { expect, test } from "bun:test";
import { describeStep } from "../../src/store/describe-call.ts";

test.each([
  ["review/round-1/tests/checks/check-1/run", "Running the checks"],
  ["review-2/round-2/fix/commit-2", "Committing"],
  ["ship/round-3/watch", "Watching the pull request and its CI"],
  ["setup/raise-it-1a2b3c", "Setting up"],
  ["my-plugin/first_step", "my plugin, first step"],
])("the step %s is shown as %p", (key, words) => {
  expect(describeStep(key)).toBe(words);
});
