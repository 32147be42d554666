import { operator } from "./agent.ts";

// The list has not changed since January 2024, and some of its addresses have no reverse name: either proof will do.
const bing = {
  lists: [{ url: "https://www.bing.com/toolbox/bingbot.json", incomplete: true }],
  reverseDns: ["search.msn.com"],
};

export const microsoft = operator(
  {
    operator: "Microsoft",
    page: "https://www.bing.com/webmasters/help/which-crawlers-does-bing-use-8c184ec0",
    checked: "2027-01-04",
  },
  [
    {
      token: "bingbot",
      purpose: "search",
      ...bing,
      dnsDocumented: true,
      mayFollow: ["msnbot"],
      obeys: true,
      crawlDelay: "follows",
      samples: ["Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"],
    },
    {
      token: "adidxbot",
      purpose: "ads",
      ...bing,
      mayFollow: ["bingbot"],
      samples: ["Mozilla/5.0 (compatible; adidxbot/2.0; +http://www.bing.com/bingbot.htm)"],
    },
    {
      token: "MicrosoftPreview",
      purpose: "preview",
      ...bing,
      samples: ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; MicrosoftPreview/2.0)"],
    },
    { token: "BingPreview", purpose: "preview", ...bing, samples: ["BingPreview/1.0b"] },
    {
      token: "msnbot",
      purpose: "search",
      ...bing,
      mayFollow: ["bingbot"],
      replacedBy: ["bingbot"],
      samples: ["msnbot/2.0b"],
    },
    { token: "AzureAI-SearchBot", purpose: "search" },
  ],
);
