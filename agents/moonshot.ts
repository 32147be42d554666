import { operator } from "./agent.ts";

export const moonshot = operator(
  { operator: "Moonshot AI", page: "https://www.kimi.com/policies/kimi-crawlers", checked: "2027-01-04" },
  [
    {
      token: "KimiBot",
      purpose: "training",
      lists: [{ url: "https://www.kimi.ai/policies/kimibot.json" }],
      obeys: true,
      crawlDelay: "follows",
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; KimiBot/1.0"],
    },
    {
      token: "Kimi-SearchBot",
      purpose: "search",
      lists: [{ url: "https://www.kimi.ai/policies/kimi-searchbot.json" }],
      obeys: true,
      crawlDelay: "follows",
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; Kimi-SearchBot/1.0"],
    },
    {
      token: "Kimi-User",
      purpose: "user-fetch",
      lists: [{ url: "https://www.kimi.ai/policies/kimi-user.json" }],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; Kimi-User/1.0"],
    },
  ],
);
