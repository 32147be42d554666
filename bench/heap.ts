import { fromFeeds, robotsFiles } from "./inputs.ts";

// Run with --expose-gc. Prints the megabytes that loading and using the core adds to the heap.

function heapUsed(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed / 1e6;
}

const [largest] = robotsFiles.toSorted((a, b) => b.bytes.length - a.bytes.length);
const paths = String(largest?.bytes).match(/\/\S*/g) ?? [];
await (await fromFeeds("", {})).text();
const before = heapUsed();

const { createVet } = await import("../src/index.ts");
const vet = createVet({ robots: largest?.bytes, fetch: fromFeeds, reverseDns: false, onDecision() {}, onWarning() {} });
await vet.refresh();
// A request for every rule, so that the whole index is built.
const headers = new Headers({ "user-agent": "Bytespider" });
for (const path of paths) await vet.check({ method: "GET", url: `https://example.com${path}`, headers });
console.log(heapUsed() - before);
await vet.status();
