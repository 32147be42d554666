import { type Address, parseAddress } from "./address.ts";
import { CLOUDFLARE, isCloudflare, LOOPBACK, PRIVATE } from "./networks.ts";
import { findRange, rangesOf } from "./ranges.ts";

export const PROXY_PRESETS: ReadonlyMap<string, readonly string[]> = new Map([
  ["loopback", LOOPBACK],
  ["private", PRIVATE],
  ["cloudflare", CLOUDFLARE],
]);

/** Some proxies add the port: `192.0.2.1:5678`, `[2001:db8::1]:443`. */
const withoutPort = (hop: string): string =>
  hop.includes(":") ? hop.replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, "$1$2") : hop;

export interface Proxies {
  trusts(peer: Address | undefined): boolean;
  /** Walks `X-Forwarded-For` from the right for as long as each hop is trusted. */
  clientOf(peer: Address | undefined, headers: Pick<Headers, "get">): Address | undefined;
}

export function trustProxies(trusted: readonly string[]): Proxies {
  const ranges = rangesOf(trusted.flatMap((entry) => PROXY_PRESETS.get(entry) ?? entry));
  const trusts = (peer: Address | undefined): peer is Address =>
    peer !== undefined && findRange(ranges, peer.key) !== undefined;
  return {
    trusts,
    clientOf(peer, headers) {
      if (!trusts(peer)) return peer;
      const forwardedFor = headers.get("x-forwarded-for");
      const hops = forwardedFor ? forwardedFor.split(",") : [];
      let client: Address | undefined = peer;
      // Anyone's Worker has a Cloudflare address and writes what it likes, so only the nearest such hop is believed.
      let crossedCloudflare = false;
      while (hops.length > 0 && trusts(client)) {
        if (isCloudflare(client)) {
          if (crossedCloudflare) break;
          crossedCloudflare = true;
        }
        client = parseAddress(withoutPort(hops.pop()?.trim() ?? ""));
      }
      return client;
    },
  };
}
