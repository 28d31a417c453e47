import { expect, test } from "bun:test";
import fc from "fast-check";
import { openPacing } from "../../src/calls/pacing.ts";

/** Asks for all calls at once. Each ends in its turn, and none starts once the budget is spent. */
async function spend(costs: number[], budget?: number) {
  const calls = [];
  const pacing = openPacing({ calls, record: { options: { budget } } });
  const spent = () => calls.reduce((sum, { usd }) => sum + usd, 0);
  let [going, most, late] = [0, 0, 0];
  const call = async (usd) => {
    using _ = await pacing.admit("reviewer");
    if (spent() >= budget) return;
    most = Math.max(most, ++going);
    await new Promise(setImmediate);
    going--;
    calls.push({ usd, role: "reviewer", ok: true });
    if (spent() > budget) late++;
  };
  await Promise.all(costs.map(call));
  return { spent: spent(), made: calls.length, most, late };
}

test("no more calls start than the rest of the budget is likely to cover", async () => {
  expect(await spend(Array(24).fill(1), 1)).toMatchObject({ spent: 1 });
  expect(await spend(Array(24).fill(2), 11)).toMatchObject({ spent: 14 });
  expect(await spend(Array(24).fill(0.25), 1)).toMatchObject({ spent: 1, most: 3 });
});

test("a budget that suffices keeps a panel side by side, and without one nothing waits", async () => {
  expect(await spend(Array(24).fill(0.25), 50)).toMatchObject({ made: 24, most: 7 });
  expect(await spend(Array(24).fill(1))).toMatchObject({ made: 24, most: 24 });
});

test("whatever calls cost, at most seven end past the budget, and none is held back from money that is left", () => {
  const costs = fc.array(fc.nat(40), { maxLength: 40, size: "max" });
  const property = fc.asyncProperty(costs, fc.nat(200), async (all, budget) => {
    const { late, made, spent } = await spend(all, budget);
    expect(late).toBeLessThanOrEqual(7);
    expect(made === all.length || spent >= budget).toBe(true);
  });
  return fc.assert(property, { seed: 19 });
});
