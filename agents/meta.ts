import { operator } from "./agent.ts";

export const meta = operator(
  {
    operator: "Meta",
    page: "https://developers.facebook.com/documentation/sharing/webmasters/web-crawlers",
    checked: "2027-01-04",
    asns: [32934],
  },
  [
    { token: "meta-externalagent", purpose: "training", obeys: true, samples: ["meta-externalagent/1.1"] },
    { token: "meta-webindexer", purpose: "search", obeys: true, samples: ["meta-webindexer/1.1"] },
    { token: "meta-externalads", purpose: "ads", obeys: true, samples: ["meta-externalads/1.1"] },
    { token: "meta-externalfetcher", purpose: "user-fetch", samples: ["meta-externalfetcher/1.1"] },
    {
      token: "facebookexternalhit",
      purpose: "preview",
      // iMessage, LINE and KakaoTalk send this token to be given the same preview; iMessage from the person's device.
      borrowedBy: ["facebot", "twitterbot", "line-poker", "kakaotalk"],
      samples: ["facebookexternalhit/1.1"],
    },
    { token: "facebookcatalog", purpose: "preview", samples: ["facebookcatalog/1.0"] },
    {
      token: "FacebookBot",
      purpose: "training",
      replacedBy: ["meta-externalagent"],
      samples: ["Mozilla/5.0 (compatible; FacebookBot/1.0)"],
    },
    {
      token: "Meta-Muse",
      purpose: "hosted-browser",
      signedOnly: true,
      signatureAgents: ["https://muse.ai"],
      samples: [],
    },
  ],
);
