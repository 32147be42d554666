import { operator } from "./agent.ts";

const spider = { reverseDns: ["baidu.com", "baidu.jp"], dnsDocumented: true };
const kin = { ...spider, mayFollow: ["Baiduspider"] };

export const baidu = operator({ operator: "Baidu", page: "https://help.baidu.com", checked: "2027-01-04" }, [
  {
    token: "Baiduspider",
    purpose: "search",
    ...spider,
    samples: ["Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)"],
  },
  { token: "Baiduspider-image", purpose: "search", ...kin },
  { token: "Baiduspider-video", purpose: "search", ...kin },
  { token: "Baiduspider-news", purpose: "search", ...kin },
  { token: "Baiduspider-render", purpose: "search", ...kin },
  { token: "YiyanBot", purpose: "user-fetch" },
]);
