import { operator } from "./agent.ts";

export const ai2 = operator({ operator: "Ai2", page: "https://allenai.org/crawler", checked: "2027-01-04" }, [
  {
    token: "AI2Bot",
    purpose: "training",
    samples: ["Mozilla/5.0 (compatible) AI2Bot (+https://www.allenai.org/crawler)"],
  },
  { token: "Ai2Bot-Dolma", purpose: "training" },
  { token: "AI2Bot-DeepResearchEval", purpose: "other" },
]);
