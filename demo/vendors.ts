import type { List } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { directoryUrl } from "../src/verify/signature.ts";

/** A stand-in for the vendors, for the demo and the tests. Its addresses are made up, bar one block of Google's. */

const LISTS = [...new Map(AGENTS.flatMap(({ lists }) => lists).map((list) => [list.url, list])).values()];

export const listOf = (token: string): List => {
  const list = AGENTS.find((agent) => agent.token === token)?.lists[0];
  if (list === undefined) throw new Error(`${token} has no list`);
  return list;
};

/** The blocks that the stand-in publishes at a list's URL. */
export function blocksOf({ url }: List): string[] {
  const index = LISTS.findIndex((list) => list.url === url);
  const first = url === listOf("Googlebot").url ? "66.249.66.0/27" : `20.${100 + index}.0.0/24`;
  return [first, `20.${100 + index}.1.0/24`, `20.${100 + index}.2.0/24`, `2603:1030:${100 + index}::/64`];
}

/** An address that the stand-in lists for an agent. */
export const addressOf = (token: string): string => (blocksOf(listOf(token))[0] ?? "").replace(/0\/\d+$/, "1");

/** A public address that is in no list. */
export const OUTSIDE = "45.33.20.7";

/** Writes blocks in a vendor's format. */
export function feedOf(blocks: readonly string[], format: List["format"] = "json"): string {
  if (format === "toml") return `[[prefix_sets]]\nname = "stand-in"\nipv4_prefixes = ${JSON.stringify(blocks)}\n`;
  const prefixes = blocks.map((block) => (block.includes(":") ? { ipv6Prefix: block } : { ipv4Prefix: block }));
  const json = JSON.stringify({ note: "a stand-in, and not the vendor's list", prefixes }, undefined, 2);
  return format === "html"
    ? `<html><script>var a = {};</script><pre><code class="container">${json}</code></pre></html>`
    : json;
}

/** What the stand-in serves at each vendor URL. */
export function standInFeeds(): Map<string, string> {
  return new Map([
    ...LISTS.map((list) => [list.url, feedOf(blocksOf(list), list.format)] as const),
    ...AGENTS.flatMap(({ signatureAgents }) => signatureAgents).map(
      (agent) => [directoryUrl(agent), '{"keys":[]}'] as const,
    ),
  ]);
}
