import { operator } from "./agent.ts";

export const duckduckgo = operator(
  {
    operator: "DuckDuckGo",
    page: "https://duckduckgo.com/duckduckgo-help-pages/results/duckduckbot",
    checked: "2027-01-04",
    obeys: true,
  },
  [
    {
      token: "DuckDuckBot",
      purpose: "search",
      lists: [{ url: "https://duckduckgo.com/duckduckbot.json", size: 490 }],
      signatureAgents: ["https://bot.duckduckgo.com"],
      samples: ["DuckDuckBot/1.1; (+http://duckduckgo.com/duckduckbot.html)"],
    },
    {
      token: "DuckAssistBot",
      purpose: "user-fetch",
      lists: [{ url: "https://duckduckgo.com/duckassistbot.json", size: 490 }],
      signatureAgents: ["https://assistbot.duckduckgo.com"],
      cacheHours: 72,
      samples: ["DuckAssistBot/1.2; (+http://duckduckgo.com/duckassistbot.html)"],
    },
  ],
);
