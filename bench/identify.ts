import { uaBlocker } from "@hono/ua-blocker";
import { aiBots } from "@hono/ua-blocker/ai-bots";
import { Context, type MiddlewareHandler } from "hono";
import { isbot } from "isbot";
import { defineAgent } from "../agents/agent.ts";
import { crawlvet } from "../src/adapters/hono.ts";
import { UNCLAIMED } from "../src/decision.ts";
import { Identifier } from "../src/identify/identify.ts";
import { AGENTS, identify } from "../src/index.ts";
import { browsers, times, typicalRobots, word } from "./inputs.ts";
import { beside, duration, over, overAsync, type Row, race, sink } from "./measure.ts";
import { SITE } from "./peers.ts";

export async function benchIdentify(): Promise<Row[]> {
  const more = times(AGENTS.length * 9, (n) => defineAgent({ token: `x${word(n)}${["Bot", "-User", ""][n % 3]}` }));
  const tenfold = new Identifier([...AGENTS, ...more]);
  const [ours, pattern, peer, scaled] = await race([
    over(browsers, identify),
    over(browsers, (header) => aiBots.test(header.toUpperCase())),
    over(browsers, isbot),
    over(browsers, (header) => tenfold.identify(header)),
  ]);
  return [
    beside("identify, browser strings", ours, "@hono/ua-blocker's pattern", pattern, 3),
    beside("identify, browser strings", ours, "isbot", peer, 10),
    { name: "identify, ten times the agents", value: duration(scaled) },
  ];
}

export async function benchHono(): Promise<Row[]> {
  const requests = browsers.map(
    (header) => new Request(`${SITE}/docs/page`, { headers: { "user-agent": header.replace(/[^ -~]/g, "?") } }),
  );
  const next = async (): Promise<void> => {};
  // A real context for each request, but no router or response: their cost would bury the difference in noise.
  const through = (middleware: MiddlewareHandler) =>
    overAsync(requests, (request) => middleware(new Context(request, { env: {}, path: "/docs/page" }), next));
  const [nothing, ours, peer, least] = await race(
    [
      through((_, onward) => onward()),
      through(crawlvet({ robots: typicalRobots.bytes, trustProxy: false, schedule: false })),
      through(uaBlocker({ blocklist: aiBots })),
      through((c, onward) => {
        const { headers } = c.req.raw;
        sink.last = headers.get("user-agent") && headers.has("signature-agent");
        c.set("crawlvet", UNCLAIMED.log);
        return onward();
      }),
    ],
    25,
  );
  return [
    beside("Hono middleware, time added to a browser's request", ours - nothing, "@hono/ua-blocker", peer - nothing, 2),
    { name: "Hono middleware that only reads two headers and sets a variable", value: duration(least - nothing) },
  ];
}
