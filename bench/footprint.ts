import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { type Row, under } from "./measure.ts";

const pathOf = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

export async function benchFootprint(): Promise<Row[]> {
  const { outputFiles } = await build({
    entryPoints: [pathOf("../src/adapters/hono.ts")],
    bundle: true,
    minify: true,
    format: "esm",
    external: ["hono"],
    write: false,
  });
  const heap = execFileSync(process.execPath, ["--expose-gc", ...process.execArgv, pathOf("heap.ts")]);
  return [
    under("Hono entry, minified and gzipped", gzipSync(outputFiles[0]?.contents ?? "").length / 1000, 40, "KB"),
    under("heap added by the code, every list and a 500 KiB robots.txt", Number(heap), 20, "MB"),
  ];
}
