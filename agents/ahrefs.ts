import { operator } from "./agent.ts";

export const ahrefs = operator(
  {
    operator: "Ahrefs",
    page: "https://ahrefs.com/robot",
    checked: "2027-01-04",
    lists: [{ url: "https://api.ahrefs.com/v3/public/crawler-ip-ranges", size: 80 }],
    reverseDns: ["ahrefs.com", "ahrefs.net"],
    signatureAgents: ["https://ahrefs.com"],
    crawlDelay: "follows",
  },
  [
    { token: "AhrefsBot", purpose: "seo", obeys: true, samples: ["Mozilla/5.0 (compatible; AhrefsBot/7.0)"] },
    // The site's owner can tell the audit to disregard robots.txt.
    { token: "AhrefsSiteAudit", purpose: "seo", samples: ["Mozilla/5.0 (compatible; AhrefsSiteAudit/5.2)"] },
  ],
);
