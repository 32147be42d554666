import { operator } from "./agent.ts";

export const perplexity = operator(
  {
    operator: "Perplexity",
    page: "https://docs.perplexity.ai/docs/resources/perplexity-crawlers",
    checked: "2027-01-04",
  },
  [
    {
      token: "PerplexityBot",
      purpose: "search",
      obeys: true,
      lists: [{ url: "https://www.perplexity.ai/perplexitybot.json" }],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; PerplexityBot/1.0)"],
    },
    {
      token: "Perplexity-User",
      purpose: "user-fetch",
      lists: [{ url: "https://www.perplexity.ai/perplexity-user.json" }],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Perplexity-User/1.0)"],
    },
  ],
);
