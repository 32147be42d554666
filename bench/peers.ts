import { createRequire } from "node:module";
import { Readable } from "node:stream";

/** The robots.txt peers, which ship no usable types. */

const require = createRequire(import.meta.url);

export const robotsParser: (
  url: string,
  text: string,
) => { isAllowed(url: string, agent: string): boolean | undefined } = require("robots-parser");

const parse: (stream: Readable) => Promise<unknown> = require("robots-txt-parse");
const guard: (parsed: unknown) => { isAllowed(agent: string, path: string): boolean } = require("robots-txt-guard");

export const robotsTxtGuard = async (bytes: Buffer): Promise<ReturnType<typeof guard>> =>
  guard(await parse(Readable.from([bytes])));

export const SITE = "https://example.com";
