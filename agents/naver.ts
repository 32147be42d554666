import { operator, PHONES_AND_APPS } from "./agent.ts";

export const naver = operator(
  { operator: "Naver", page: "https://searchadvisor.naver.com/guide/seo-basic-firewall", checked: "2027-01-04" },
  [
    {
      token: "Yeti",
      purpose: "search",
      lists: [{ url: "https://searchadvisor.naver.com/doc/naverbot.json" }],
      reverseDns: ["naver.com"],
      signatureAgents: ["https://bot.naver.com"],
      obeys: true,
      borrowedBy: [...PHONES_AND_APPS, "yeti build/", "; yeti)"],
      samples: ["Mozilla/5.0 (compatible; Yeti/1.1; +https://naver.me/spd)"],
    },
  ],
);
