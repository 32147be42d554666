import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createWorld, OUTSIDE } from "../kit/world.ts";
import { sharedBytes, sharedJson, sharedLines, sharedPath } from "./shared.ts";

const browsers = sharedLines("user-agents/browsers.jsonl").flatMap(({ kind, ua }) => (kind === "browser" ? ua : []));
const LIBRARIES = [
  "Go-http-client/1.1",
  "curl/8.5.0",
  "Wget/1.21",
  "python-requests/2.32.3",
  "Python-urllib/3.12",
  "axios/1.7.2",
  "node",
  "okhttp/4.12.0",
  "Java/21.0.2",
  "libwww-perl/6.72",
  "Apache-HttpClient/4.5.14 (Java/17)",
  "GuzzleHttp/7",
  "Ruby",
];
const banning = (names) => `${names.map((name) => `User-agent: ${name}\n`).join("")}Disallow: /\n`;

async function refusedBy(robots, userAgents, options) {
  const vet = createWorld().instance({ robots, sampleRate: 0, ...options });
  const refused = [];
  for (const ua of userAgents) {
    const headers = { get: (name) => (name === "user-agent" ? ua : null) };
    if ((await vet.check({ method: "GET", url: "https://example.com/", headers, ip: OUTSIDE })).action !== "allow")
      refused.push(ua);
  }
  return refused;
}

test("no real file catches a browser or a generic HTTP library", async () => {
  for (const file of readdirSync(sharedPath("robots/real"))) {
    expect([
      file,
      await refusedBy(sharedBytes(`robots/real/${file}`), [...browsers, ...LIBRARIES], { holdOtherBots: true }),
    ]).toEqual([file, []]);
  }
});

test("nor does the popular list, with the browsers' own names added", async () => {
  const names = [
    ...Object.keys(sharedJson("user-agents/ai-robots.json")),
    "Mozilla",
    "Chrome",
    "Safari",
    "Android",
    "Opera",
  ];
  expect(await refusedBy(banning(names), [...browsers, ...LIBRARIES])).toEqual([]);
});

test("nor does a file that names every word that they send", async () => {
  const all = [...browsers, ...LIBRARIES];
  expect(await refusedBy(banning([...new Set(all.flatMap((ua) => ua.match(/[\w-]+/g) ?? []))]), all)).toEqual([]);
});

test("real bots outside the catalogue are caught by their names", async () => {
  const bots = sharedLines("user-agents/other-bots.jsonl").flatMap(({ ua }) => {
    const name = /(?:^|compatible; )([\w-]+(?:bot|spider|crawler))\//i.exec(ua)?.[1];
    return name ? { ua, name } : [];
  });
  const refused = await refusedBy(
    banning(bots.map(({ name }) => name)),
    bots.map(({ ua }) => ua),
  );
  expect(bots.length).toBeGreaterThan(400);
  expect(bots.filter(({ ua }) => !refused.includes(ua))).toEqual([]);
});
