import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import type { MiniflareOptions } from "miniflare";
import { parse } from "smol-toml";

const root = new URL("..", import.meta.url);

/** Bundles a Worker as wrangler would. `entry` is relative to the repository. */
export async function bundle(entry: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(entry, root))],
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    write: false,
  });
  return outputFiles[0]?.text ?? "";
}

/** A local workerd with the bindings that wrangler.toml declares, which asks nothing of Cloudflare. */
export function workerdOptions(script: string): MiniflareOptions {
  const config = parse(readFileSync(new URL("wrangler.toml", root), "utf8"));
  return {
    script,
    modules: true,
    compatibilityDate: String(config.compatibility_date),
    host: "127.0.0.1",
    cf: false,
    kvNamespaces: ["CRAWLVET_KV"],
    d1Databases: ["CRAWLVET_DB"],
    durableObjects: { CRAWLVET_CLOCK: { className: "CrawlDelayClock", useSQLite: true } },
  };
}
