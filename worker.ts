import { createWorker } from "./src/adapters/worker.ts";

export { CrawlDelayClock } from "./src/adapters/worker.ts";

// Options go here: see docs/options.md.
export default createWorker();
