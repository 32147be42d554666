import { operator } from "./agent.ts";

export const openai = operator(
  { operator: "OpenAI", page: "https://developers.openai.com/api/docs/bots", checked: "2027-01-04" },
  [
    {
      token: "GPTBot",
      purpose: "training",
      obeys: true,
      lists: [{ url: "https://openai.com/gptbot.json" }],
      samples: [
        "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.4; +https://openai.com/gptbot",
      ],
    },
    {
      token: "OAI-SearchBot",
      purpose: "search",
      obeys: true,
      lists: [{ url: "https://openai.com/searchbot.json" }],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; OAI-SearchBot/1.4"],
    },
    {
      token: "ChatGPT-User",
      purpose: "user-fetch",
      lists: [{ url: "https://openai.com/chatgpt-user.json", size: 370 }],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; ChatGPT-User/1.0"],
    },
    {
      token: "OAI-AdsBot",
      purpose: "ads",
      lists: [{ url: "https://openai.com/adsbot.json" }],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; OAI-AdsBot/1.0"],
    },
    {
      token: "ChatGPT Agent",
      purpose: "hosted-browser",
      signedOnly: true,
      signatureAgents: ["https://chatgpt.com"],
      samples: [],
    },
  ],
);
