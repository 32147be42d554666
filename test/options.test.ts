import { expect, test } from "vitest";
import { crawlvet as forExpress } from "../src/adapters/express.ts";
import { crawlvet as forHono } from "../src/adapters/hono.ts";
import { createWorker } from "../src/adapters/worker.ts";
import { createVet } from "../src/index.ts";

test.each([
  [{ mode: "block" }, 'option "mode" must be "log" or "enforce"'],
  [{ robot: "" }, 'option "robot" is not an option'],
  [{ robots: "./public/robots.txt" }, "for a path write { file }"],
  [{ robots: "https://example.com/robots.txt" }, "for a URL { url }"],
  [{ robots: { url: "/robots.txt" } }, 'option "robots.url" must be an absolute'],
  [{ robots: { path: "robots.txt" } }, 'option "robots" must be the text or bytes'],
  [{ robots: { file: "no/such/robots.txt" } }, 'option "robots.file": cannot read no/such/robots.txt'],
  [{ store: new Map() }, 'option "store" must have get and put'],
  [{ trustProxy: true }, 'option "trustProxy" must be false where clients connect directly'],
  [{ trustProxy: ["10.0.0.0/33"] }, '"10.0.0.0/33" is not'],
  [{ exempt: { paths: ["health"] } }, 'option "exempt.paths.0" must be a path'],
  [{ exempt: { paths: ["/api/*"] } }, "which covers all below it"],
  [{ ranges: { GTPBot: ["192.0.2.0/24"] } }, 'option "ranges.GTPBot" names no known agent'],
  [{ agents: [{ name: "Acme" }] }, "An agent needs a token"],
  [{ reverseDns: true }, 'option "reverseDns" must be false or a function'],
  [{ sampleRate: 10 }, "from 0 to 1"],
  ["enforce", "the options must be an object"],
])("%j throws at start, with the cure", (options, message) => {
  expect(() => createVet(options)).toThrow(message);
  expect(() => createWorker(options)).toThrow(message);
});

test.each([forExpress, forHono])("off Workers the middleware must be told how to find the client", (crawlvet) => {
  expect(() => crawlvet({})).toThrow('option "trustProxy" is required');
  expect(() => crawlvet({ trustProxy: ["private"], clientIp: () => "" })).toThrow("only one");
  expect(crawlvet({ clientIp: () => "", schedule: false }).vet.check).toBeTypeOf("function");
});
