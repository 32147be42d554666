import { operator } from "./agent.ts";

export const bytedance = operator({ operator: "ByteDance", checked: "2027-01-04" }, [
  { token: "Bytespider", purpose: "training", samples: ["Mobile Safari/537.36; Bytespider"] },
  { token: "TikTokSpider", purpose: "training", samples: ["Mozilla/5.0 (compatible; TikTokSpider)"] },
  { token: "imageSpider", purpose: "training" },
]);
