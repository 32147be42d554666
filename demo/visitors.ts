import { AGENTS } from "../agents/index.ts";
import { OUTSIDE } from "./vendors.ts";

export interface Visit {
  who: string;
  userAgent: string;
  ip: string;
  path: string;
}

const BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:146.0) Gecko/20100101 Firefox/146.0";

const userAgentOf = (token: string): string => AGENTS.find((agent) => agent.token === token)?.samples[0] ?? token;

/** The demo's requests. `addressOf` gives an address from an agent's list, if there is one. */
export function visits(addressOf: (token: string) => string | undefined): Visit[] {
  const real = (token: string, path: string): Visit[] => {
    const ip = addressOf(token);
    return ip === undefined ? [] : [{ who: `real ${token}`, userAgent: userAgentOf(token), ip, path }];
  };
  return [
    { who: "a person", userAgent: BROWSER, ip: OUTSIDE, path: "/members/list" },
    ...real("GPTBot", "/blog/hello"),
    ...real("GPTBot", "/members/list"),
    { who: "fake GPTBot", userAgent: userAgentOf("GPTBot"), ip: OUTSIDE, path: "/blog/hello" },
    ...real("Googlebot", "/members/list"),
    ...real("OAI-SearchBot", "/blog/hello"),
    { who: "Bytespider", userAgent: userAgentOf("Bytespider"), ip: "47.128.30.9", path: "/blog/hello" },
  ];
}
