import { Miniflare } from "miniflare";
import { onTestFinished } from "vitest";
import { bundle, workerdOptions } from "../../demo/workerd.ts";

const scripts = new Map();

/** One of this folder's Workers, bundled. */
export function scriptOf(entry) {
  if (!scripts.has(entry)) scripts.set(entry, bundle(`test/report/${entry}`));
  return scripts.get(entry);
}

/** A Worker with an empty D1 database and no way out, until the test ends. */
export function withDatabase(script = "export default {}") {
  const miniflare = new Miniflare({
    ...workerdOptions(script),
    durableObjects: {},
    outboundService: () => new Response(null, { status: 502 }),
  });
  onTestFinished(() => miniflare.dispose());
  return miniflare;
}
