import { createWorker } from "../src/adapters/worker.ts";
import type { Decision, Store } from "../src/index.ts";

/** The Worker, with storage and vendors inside the isolate, so that the time on the clock is all CPU time. */

export interface ColdJob {
  stored: Record<string, string>;
  pages: Record<string, string>;
  now: number;
  /** A request to decide. Without one, the job is a scheduled run. */
  headers?: Record<string, string>;
}

let job: ColdJob;
let decision: Decision | undefined;

const worker = createWorker({
  fetch: async (input) => new Response(typeof input === "string" ? job.pages[input] : "page"),
  now: () => job.now,
  onDecision(made, event) {
    decision = made;
    JSON.stringify(event);
  },
});

const store: Store = {
  get: async (key) => job.stored[key] ?? null,
  put: async (key, value) => Object.assign(job.stored, { [key]: value }),
};

export default {
  async fetch(request: Request): Promise<Response> {
    job = await request.json();
    const crawl = job.headers && new Request("https://example.com/docs/page", { headers: job.headers });
    const background: Promise<unknown>[] = [];
    const ctx = { waitUntil: (work: Promise<unknown>) => void background.push(work) };
    const start = performance.now();
    await (crawl
      ? worker.fetch(crawl, { CRAWLVET_KV: store }, ctx)
      : worker.scheduled({}, { CRAWLVET_KV: store }, ctx));
    await Promise.all(background);
    return Response.json({ ms: performance.now() - start, identity: decision?.identity, stored: job.stored });
  },
};
