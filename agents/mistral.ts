import { operator } from "./agent.ts";

export const mistral = operator(
  { operator: "Mistral", page: "https://docs.mistral.ai/robots", checked: "2027-01-04", obeys: true },
  [
    {
      token: "MistralAI-Training",
      purpose: "training",
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; MistralAI-Training/1.0)"],
    },
    {
      token: "MistralAI-Index",
      purpose: "search",
      lists: [{ url: "https://mistral.ai/mistralai-index-ips.json" }],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; MistralAI-Index/1.0)"],
    },
    {
      token: "MistralAI-User",
      purpose: "user-fetch",
      lists: [{ url: "https://mistral.ai/mistralai-user-ips.json" }],
      reverseDns: ["crawlers.mistral.ai"],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; MistralAI-User/1.0)"],
    },
  ],
);
