import { operator } from "./agent.ts";

export const you = operator({ operator: "You.com", page: "https://you.com/docs/youbot", checked: "2027-01-04" }, [
  {
    token: "YouBot",
    purpose: "search",
    reverseDns: ["search.you.com"],
    dnsDocumented: true,
    signatureAgents: ["https://you.com"],
    // Printed on its page, with no feed to refresh it from. It may be stale, so it spares and does not verify.
    honestRanges: ["68.67.112.0/24"],
    obeys: true,
    crawlDelay: "follows",
    cacheHours: 0.5,
    samples: ["Mozilla/5.0 (compatible; YouBot/1.0)"],
  },
]);
