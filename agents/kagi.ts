import { operator } from "./agent.ts";

export const kagi = operator({ operator: "Kagi", page: "https://kagi.com/bot", checked: "2027-01-04" }, [
  {
    token: "Kagibot",
    purpose: "search",
    reverseDns: ["kagibot.org"],
    dnsDocumented: true,
    // Printed on its page, with no feed to refresh them from. They may be stale, so they spare and do not verify.
    honestRanges: ["216.18.205.234", "35.212.27.76", "104.254.65.50", "209.151.156.194"],
    fallback: ["Googlebot"],
    obeys: true,
    samples: ["Mozilla/5.0 (compatible; Kagibot/1.0)"],
  },
  { token: "kagi-fetcher", purpose: "user-fetch" },
]);
