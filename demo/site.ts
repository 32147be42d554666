import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const ROBOTS = `User-agent: *
Disallow: /admin

User-agent: GPTBot
Disallow: /admin
Disallow: /members

User-agent: CCBot
User-agent: Bytespider
Disallow: /
`;

/** Serves the sample site on loopback, and gives its URL. */
export async function startSampleSite(): Promise<string> {
  const server = createServer((request, response) => {
    response.setHeader("content-type", "text/plain; charset=utf-8");
    response.end(request.url === "/robots.txt" ? ROBOTS : `The sample site's page at ${request.url}\n`);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
