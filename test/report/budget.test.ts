import { expect, test } from "vitest";
import { HOUR, START } from "../kit/world.ts";
import { DISALLOWED, eventOf, GOOGLEBOT, novelEvent } from "./events.ts";
import { scriptOf, withDatabase } from "./workerd.ts";

/** The cap is by the hour, so one flooded hour shows it. FLOOD_HOURS=24 floods the whole day, and takes minutes. */
const FLOOD_HOURS = Number(process.env.FLOOD_HOURS ?? 1);
/** A little over the free plan's 100,000 requests a day. */
const FLOOD = 4400;

test("a day with a flood across many isolates stays inside D1's free plan", { timeout: 3_600_000 }, async () => {
  const miniflare = withDatabase(await scriptOf("flood-worker.ts"));
  const hours = [];
  for (let index = 0; index < 24; index++) {
    const hour = START + index * HOUR;
    const count = index >= 24 - FLOOD_HOURS ? FLOOD : 10;
    const events = Array.from({ length: count }, (_, at) =>
      novelEvent(index * FLOOD + at, { time: hour + Math.floor((at * HOUR) / count) }),
    );
    if (index === 23) events[count - 2] = eventOf({ ...GOOGLEBOT, ...DISALLOWED, time: events[count - 2].time });
    const body = JSON.stringify({ hour, events });
    hours.push(await (await miniflare.dispatchFetch("https://example.com/", { method: "POST", body })).json());
  }
  const sum = (key) => hours.reduce((total, hour) => total + hour[key], 0);
  const worst = (key) => Math.max(...hours.map((hour) => hour[key]));
  const { summary, caveat, warnings } = hours.at(-1);
  if (FLOOD_HOURS > 1) console.log({ written: sum("written"), read: sum("read"), counted: summary.totals.requests });

  expect(worst("written")).toBeGreaterThan(2900);
  expect(24 * worst("written")).toBeLessThan(80_000);
  expect(24 * worst("read")).toBeLessThan(1_500_000);
  expect(summary.totals.requests).toBeGreaterThan(2800 * FLOOD_HOURS);
  expect(summary.warnings).toMatchObject([{ code: "search-engine-refused" }]);
  expect(caveat).toContain("cap on writes");
  expect(warnings).toEqual([]);
});
