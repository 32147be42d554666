import { operator } from "./agent.ts";

export const mojeek = operator({ operator: "Mojeek", page: "https://www.mojeek.com/bot.html", checked: "2027-01-04" }, [
  {
    token: "MojeekBot",
    purpose: "search",
    lists: [{ url: "https://www.mojeek.com/mojeekbot.json" }],
    reverseDns: ["mojeek.com"],
    samples: ["Mozilla/5.0 (compatible; MojeekBot/0.6)"],
  },
]);
