import { operator } from "./agent.ts";

export const seznam = operator(
  { operator: "Seznam", page: "https://o-seznam.cz/napoveda/vyhledavani/en/seznambot-crawler/", checked: "2027-01-04" },
  [
    {
      token: "SeznamBot",
      purpose: "search",
      lists: [{ url: "https://search.seznam.cz/ipranges/seznambot.json", size: 90 }],
      reverseDns: ["seznam.cz"],
      samples: ["Mozilla/5.0 (compatible; SeznamBot/4.0)"],
    },
  ],
);
