import { operator } from "./agent.ts";

const documented = (page: string, size: number) =>
  ({
    lists: [{ url: `https://developer.amazon.com/amazonbot/${page}/`, format: "html", size }],
    cacheHours: 30 * 24,
    crawlDelay: "ignores",
  }) as const;

export const amazon = operator(
  { operator: "Amazon", page: "https://developer.amazon.com/amazonbot", checked: "2027-01-04" },
  [
    {
      token: "Amazonbot",
      purpose: "training",
      ...documented("ip-addresses", 1300),
      obeys: true,
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Amazonbot/0.1)"],
    },
    {
      token: "Amzn-SearchBot",
      purpose: "search",
      ...documented("searchbot-ip-addresses", 820),
      obeys: true,
      // Amazon says that it follows "other search bots", and names none.
      mayFollow: ["Googlebot", "bingbot"],
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Amzn-SearchBot/0.1)"],
    },
    {
      token: "Amzn-User",
      purpose: "user-fetch",
      ...documented("live-ip-addresses", 1030),
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Amzn-User/0.1)"],
    },
    // Known only from community lists.
    { token: "amazon-kendra", purpose: "other" },
    { token: "amazon-QBusiness", purpose: "other" },
    { token: "bedrockbot", purpose: "other" },
    { token: "AmazonBuyForMe", purpose: "hosted-browser" },
  ],
);
