import { Miniflare } from "miniflare";
import { bundle, workerdOptions } from "../demo/workerd.ts";
import type { ColdJob } from "./cold-worker.ts";
import { addressesIn, feeds, GOOGLEBOT, googleBlocks, times, typicalRobots } from "./inputs.ts";
import { type Row, under } from "./measure.ts";

interface Result {
  ms: number;
  identity?: string;
  stored: ColdJob["stored"];
}

const RUNS = 16;
const REPEATS = 5;
const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Calls `use` with a function that does each job in an isolate that has done nothing before. */
async function withIsolates<T>(
  script: string,
  count: number,
  use: (fresh: (job: ColdJob) => Promise<Result>) => Promise<T>,
): Promise<T> {
  const { host, cf, compatibilityDate } = workerdOptions(script);
  const workers = times(count + 1, (n) => ({
    name: `w${n}`,
    script,
    modules: true,
    compatibilityDate,
    unsafeDirectSockets: [{ host }],
  }));
  const workerd = new Miniflare({ host, cf, workers });
  let next = 0;
  const fresh = async (job: ColdJob): Promise<Result> =>
    (await fetch(await workerd.unsafeGetDirectURL(`w${next++}`), { method: "POST", body: JSON.stringify(job) })).json();
  try {
    // The first job also pays for the process's own start, which on Cloudflare is long past.
    await fresh({ stored: {}, pages: Object.fromEntries(feeds), now: Date.now() });
    return await use(fresh);
  } finally {
    await workerd.dispose();
  }
}

export async function benchColdStart(): Promise<Row[]> {
  const script = await bundle("bench/cold-worker.ts");
  const pages = { ...Object.fromEntries(feeds), "https://example.com/robots.txt": String(typicalRobots.bytes) };
  const now = Date.now();
  let stored: ColdJob["stored"] = {};
  // From empty storage every list is parsed, which is the most that a run ever does. workerd's clock counts whole
  // milliseconds, so each figure is a mean.
  const runs = times(RUNS, (): number[] => []);
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    stored = {};
    await withIsolates(script, RUNS, async (fresh) => {
      for (const run of runs) {
        const result = await fresh({ stored, pages, now });
        ({ stored } = result);
        run.push(result.ms);
      }
    });
  }

  const headers = { "user-agent": GOOGLEBOT, "cf-connecting-ip": addressesIn(googleBlocks, 4)[0] ?? "" };
  const decisions = await withIsolates(script, RUNS + 1, async (fresh) => {
    ({ stored } = await fresh({ stored, pages, now, headers }));
    const results: Result[] = [];
    while (results.length < RUNS) results.push(await fresh({ stored, pages, now, headers }));
    return results;
  });
  if (decisions.some(({ identity }) => identity !== "verified"))
    throw new Error("the first decision was not a verification");
  return [
    under("first crawler decision in a fresh isolate", mean(decisions.map(({ ms }) => ms)), 5, "ms"),
    under("heaviest scheduled run in a fresh isolate", Math.max(...runs.map(mean)), 10, "ms"),
  ];
}
