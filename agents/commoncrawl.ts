import { operator } from "./agent.ts";

export const commoncrawl = operator(
  { operator: "Common Crawl", page: "https://commoncrawl.org/ccbot", checked: "2027-01-04" },
  [
    {
      token: "CCBot",
      purpose: "training",
      lists: [{ url: "https://index.commoncrawl.org/ccbot.json" }],
      reverseDns: ["crawl.commoncrawl.org"],
      obeys: true,
      crawlDelay: "follows",
      samples: ["CCBot/2.0 (https://commoncrawl.org/faq/)"],
    },
  ],
);
