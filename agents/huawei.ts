import { operator } from "./agent.ts";

export const huawei = operator({ operator: "Huawei", page: "https://aspiegel.com/petalbot", checked: "2027-01-04" }, [
  {
    token: "PetalBot",
    purpose: "search",
    reverseDns: ["petalsearch.com", "aspiegel.com"],
    obeys: true,
    samples: ["Mozilla/5.0 (compatible;PetalBot;+https://webmaster.petalsearch.com/site/petalbot)"],
  },
  { token: "PanguBot", purpose: "training", samples: ["Mozilla/5.0 (compatible; PanguBot)"] },
]);
