import { createWorker } from "../src/adapters/worker.ts";

export { CrawlDelayClock } from "../src/adapters/worker.ts";

export default createWorker({ sampleRate: 0 });
