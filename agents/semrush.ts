import { operator } from "./agent.ts";

export const semrush = operator(
  {
    operator: "Semrush",
    page: "https://www.semrush.com/bot/",
    checked: "2027-01-04",
    reverseDns: ["semrush.com"],
    obeys: true,
    crawlDelay: "follows",
    maxCrawlDelay: 10,
  },
  [
    { token: "SemrushBot", purpose: "seo", samples: ["Mozilla/5.0 (compatible; SemrushBot/7~bl)"] },
    { token: "SemrushBot-BA", purpose: "seo", mayFollow: ["SemrushBot"] },
    { token: "SemrushBot-SI", purpose: "seo", mayFollow: ["SemrushBot"] },
    { token: "SemrushBot-SWA", purpose: "seo", mayFollow: ["SemrushBot"] },
    { token: "SemrushBot-OCOB", purpose: "seo", mayFollow: ["SemrushBot"] },
    { token: "SiteAuditBot", purpose: "seo", samples: ["Mozilla/5.0 (compatible; SiteAuditBot/1.1)"] },
  ],
);
