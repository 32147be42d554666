import { operator } from "./agent.ts";

export const qwant = operator(
  { operator: "Qwant", page: "https://help.qwant.com/bot/", checked: "2027-01-04", reverseDns: ["qwant.com"] },
  [
    {
      token: "Qwantbot",
      purpose: "search",
      lists: [{ url: "https://help.qwant.com/qwantbot.json" }],
      samples: ["Mozilla/5.0 (compatible; Qwantbot/1.0_12345)"],
    },
  ],
);
