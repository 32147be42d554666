import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { packFinished, parseBody } from "../../src/report/d1/body.ts";
import { summarize } from "../../src/report/summary.ts";
import { Tally } from "../../src/report/tally.ts";
import { html } from "../../src/report/view/html.ts";
import { traffic } from "../../src/report/view/traffic.ts";
import { DAY, HOUR } from "../../src/time.ts";
import { DISALLOWED, eventOf, novelEvent, SPOOFED, seeded } from "./events.ts";

// Prints the figures in docs/dashboard.md: NODE_OPTIONS=--expose-gc npx tsx test/report/measure.ts

const random = seeded();
const skewed = (count) => Math.floor(random() ** 3 * count);

/** 40 agents on 2 hosts, with a fifth of the requests refused, over 500 paths. */
function busyEvent(_, changes) {
  const outcome = [{ ...DISALLOWED, line: skewed(12) }, SPOOFED][Math.floor(random() * 10)];
  const userAgent =
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.3; +https://openai.com/gptbot";
  const host = random() < 0.98 ? "example.com" : "www.example.com";
  return eventOf({
    host,
    agent: `Agent${skewed(40)}`,
    path: `/articles/${skewed(500)}`,
    userAgent,
    ...outcome,
    ...changes,
  });
}

function timed(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1].toFixed(2);

/** From D1's rows to the page's markup. A new process, since an isolate's first report runs unoptimised. */
function timeReport() {
  const bodies = JSON.parse(readFileSync(0, "utf8"));
  const report = () => {
    const parts = bodies.flatMap((body) => parseBody(body, console.error));
    const counts = {
      sheets: parts.flatMap(({ sheets }) => sheets),
      refusals: parts.flatMap(({ refusals }) => refusals),
    };
    return html`${traffic(summarize(counts))}`.markup;
  };
  globalThis.gc();
  const times = Array.from({ length: 30 }, () => timed(report));
  console.log(JSON.stringify([times[0], Number(median(times))]));
}

function measure(name, make, perRow) {
  const events = Array.from({ length: 100_000 }, (_, index) => JSON.parse(JSON.stringify(make(index))));
  const tally = new Tally();
  const rounds = Array.from({ length: 9 }, () => timed(() => events.forEach(tally.add, tally)) / 100);
  console.log(`${name}: add ${median(rounds)} µs`);
  events.length = 0;

  const heap = () => (globalThis.gc() ?? process.memoryUsage().heapUsed) / 1e6;
  const before = heap();
  const year = new Tally();
  for (let index = 0; index < 2_000_000; index++) year.add(make(index, { time: Math.floor(random() * 365 * DAY) }));
  console.log(
    `  a shuffled year of 2 million events: ${(heap() - before).toFixed(0)} MB in ${year.sheets.length} sheets`,
  );

  for (const [window, rows, span] of [
    ["a day", 25, HOUR],
    ["a month", 32, DAY],
  ]) {
    const bodies = Array.from({ length: rows }, (_, row) => {
      const one = new Tally();
      for (let index = 0; index < perRow; index++) one.add(make(row * perRow + index, { time: row * span }));
      return packFinished([one], span);
    });
    const input = JSON.stringify(bodies);
    const run = () =>
      JSON.parse(execFileSync(process.execPath, [...process.execArgv, process.argv[1], "report"], { input }));
    const runs = Array.from({ length: 5 }, run);
    const [first, later] = [0, 1].map((at) => median(runs.map((times) => times[at])));
    console.log(`  ${window}, ${Math.round(input.length / 1000)} KB: first report ${first} ms, later ${later} ms`);
  }
}

if (process.argv[2] === "report") timeReport();
else {
  measure("small site", busyEvent, 100);
  measure("busy site", busyEvent, 4000);
  measure("flood", novelEvent, 4000);
}
