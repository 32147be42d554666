import { type ControlToken, operator } from "./agent.ts";

export const apple = operator(
  { operator: "Apple", page: "https://support.apple.com/en-us/119829", checked: "2027-01-04" },
  [
    {
      token: "Applebot",
      purpose: "search",
      lists: [{ url: "https://search.developer.apple.com/applebot.json" }],
      reverseDns: ["applebot.apple.com"],
      fallback: ["Googlebot"],
      obeys: true,
      crawlDelay: "ignores",
      samples: ["Version/17.4 Safari/605.1.15 (Applebot/0.1; +http://www.apple.com/go/applebot)"],
    },
  ],
);

export const appleControls: ControlToken[] = [
  { token: "Applebot-Extended", operator: "Apple", governs: "training", crawler: "Applebot" },
];
