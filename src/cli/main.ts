#!/usr/bin/env node
import { EXIT } from "./io.ts";
import { run } from "./program.ts";

// A reader that has had enough, such as `head`, is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  console.error(`crawlvet: cannot write the output: ${error.message}.`);
  process.exit(EXIT.input);
});
process.stderr.on("error", () => undefined);

process.exitCode = await run(process.argv.slice(2), {
  get stdin() {
    return process.stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  env: process.env,
  fetch: (url, init) => fetch(url, init),
  now: Date.now,
});
