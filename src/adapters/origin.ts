import { serializeString } from "structured-headers";
import type { Decision } from "../decision.ts";
import type { Fetch } from "../refresh/download.ts";
import {
  type Assets,
  type RobotsOrigin,
  type RobotsPerHost,
  remoteRobots,
  robotsOrigin,
} from "../refresh/robots-sources.ts";

/** The site behind the Worker. */
export interface Origin {
  send(request: Request): Promise<Response>;
  /** Where its own robots.txt is. */
  robots: RobotsOrigin | RobotsPerHost;
}

/** The Worker passes whole requests to it, as well as URLs. */
export type WorkerFetch = (input: Request | string, init?: RequestInit) => Promise<Response>;

/** On a route, a request goes on to wherever the host's DNS record points. */
export const routeOrigin = (fetch: WorkerFetch): Origin => ({
  send: (request) => fetch(request),
  robots: (url) => remoteRobots(url, fetch),
});

export function assetsOrigin(assets: Assets & { fetch: WorkerFetch }, fetch: Fetch): Origin {
  return { send: (request) => assets.fetch(request), robots: robotsOrigin(assets, fetch, () => undefined) };
}

export function upstreamOrigin(upstream: string, fetch: WorkerFetch): Origin {
  const { origin, pathname } = new URL(upstream);
  const base = origin + pathname.replace(/\/$/, "");
  function send(request: Request): Promise<Response> {
    const { host, protocol, href, origin: asked } = new URL(request.url);
    // Joined as text: resolved as a reference, a path of `//elsewhere` would choose the host.
    const forwarded = new Request(base + href.slice(asked.length), request);
    forwarded.headers.set("x-forwarded-host", host);
    forwarded.headers.set("x-forwarded-proto", protocol.slice(0, -1));
    return fetch(forwarded);
  }
  // The file is asked for just as a crawler's request for it would be. Asked under its own name, an origin may well
  // answer `Disallow: /`, to keep that name out of search.
  const robots: RobotsPerHost = (url) =>
    remoteRobots(url, (hop, init) =>
      new URL(hop).host === new URL(url).host ? send(new Request(hop, init)) : fetch(hop, init),
    );
  return { send, robots };
}

/**
 * Tells the origin about a claimed request, and removes any client's copy of the header. The secret is there because a
 * fail-open route skips the Worker, and a client's copy would then get through.
 */
export function withVerdict(request: Request, { agent, identity }: Decision, secret: string | undefined): Request {
  const telling = agent !== undefined && secret !== undefined;
  if (!telling && !request.headers.has("crawlvet")) return request;
  const told = new Request(request);
  told.headers.delete("crawlvet");
  if (telling)
    told.headers.set(
      "crawlvet",
      `agent=${serializeString(agent.token)}, identity=${identity}, secret=${serializeString(secret)}`,
    );
  return told;
}
