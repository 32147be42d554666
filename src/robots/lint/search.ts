import { verdictOn } from "../binding.ts";
import type { Reader } from "./audience.ts";
import { agentNamed, isDocumented } from "./catalogue.ts";
import { type Findings, listed } from "./finding.ts";
import { ORDINARY_PATH } from "./reach.ts";
import type { Subject } from "./subject.ts";

/** Where a site is seen thanks to each agent, the most widely used first. Others go by their operator's name. */
const OUTLETS: ReadonlyMap<string, string> = new Map([
  ["Googlebot", "Google Search (with AI Overviews)"],
  ["bingbot", "Bing (with Copilot)"],
  ["OAI-SearchBot", "ChatGPT search"],
  ["Claude-SearchBot", "Claude's search"],
  ["PerplexityBot", "Perplexity"],
  ["Applebot", "Siri and Spotlight"],
  ["DuckDuckBot", "DuckDuckGo"],
  ["Googlebot-Image", "Google Images"],
  ["Googlebot-Video", "Google's video results"],
  ["PetalBot", "Petal Search"],
  ["ChatGPT-User", "ChatGPT"],
  ["Claude-User", "Claude"],
  ["Perplexity-User", "Perplexity"],
]);
const RANKED = [...OUTLETS.keys()];
const rankOf = ({ agent }: Reader): number => (OUTLETS.has(agent.token) ? RANKED.indexOf(agent.token) : RANKED.length);

function cost(readers: readonly Reader[]): string {
  const outlets = (purpose: string): string => {
    const served = readers.filter(({ agent }) => agent.purpose === purpose);
    return listed([...new Set(served.map(({ agent }) => OUTLETS.get(agent.token) ?? agent.operator))], 4);
  };
  const [search, answers] = [outlets("search"), outlets("user-fetch")];
  return [
    search && `The site's content drops out of results and citations in ${search}.`,
    answers && `People who ask about a page get no answer from it in ${answers}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** `Yandex` is how one names YandexBot, and a retired token is how one used to name its successor. */
function chosen({ named, agent, binding }: Reader): boolean {
  const group = binding.section?.name.toLowerCase() ?? "";
  return named || group === agent.operator.toLowerCase() || agentNamed(group)?.replacedBy !== undefined;
}

/** Search and answer bots that are blocked: by name, which is a choice, or by somebody else's group, which may not be. */
export function checkSearch({ audience }: Subject, findings: Findings): void {
  const blocked = audience
    .filter(({ agent }) => (agent.purpose === "search" || agent.purpose === "user-fetch") && isDocumented(agent))
    .filter(
      ({ binding, reach }) => reach === "none" || (reach === "some" && !verdictOn(binding, ORDINARY_PATH).allowed),
    )
    .sort((a, b) => rankOf(a) - rankOf(b));

  const byCause = new Map<string | undefined, Reader[]>();
  for (const reader of blocked) {
    const group = chosen(reader) ? undefined : reader.binding.section?.name;
    byCause.set(group, [...(byCause.get(group) ?? []), reader]);
  }

  for (const [group, readers] of byCause) {
    const line = Math.min(...readers.map((reader) => reader.line ?? Infinity));
    const tokens = listed(readers.map(({ agent }) => agent.token));
    const extent = readers.every(({ reach }) => reach === "none") ? "" : ", but for any paths that Allow lines open";
    if (group === undefined) {
      findings.add(
        "search-blocked",
        line,
        `The file blocks ${tokens} by name${extent}. ${cost(readers)}`,
        "If the aim is to stay out of AI training, block the training crawlers instead: crawlvet generate --block training",
      );
    } else {
      findings.add(
        "search-shut-out",
        line,
        `The ${group} group also blocks ${tokens}${extent}. ${cost(readers)}`,
        "Give the agents that you want a group of their own, or disallow only the paths that need it.",
      );
    }
  }
}
