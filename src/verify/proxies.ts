import { type Address, parseAddress } from "./address.ts";
import { findRange, rangesOf } from "./ranges.ts";

export const PROXY_PRESETS: ReadonlyMap<string, readonly string[]> = new Map([
  ["loopback", ["127.0.0.0/8", "::1"]],
  [
    "private",
    ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7", "fe80::/10"],
  ],
  [
    // https://www.cloudflare.com/ips/, as of November 2026. They have not changed for years.
    "cloudflare",
    `173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18 108.162.192.0/18 190.93.240.0/20
    188.114.96.0/20 197.234.240.0/22 198.41.128.0/17 162.158.0.0/15 104.16.0.0/13 104.24.0.0/14 172.64.0.0/13
    131.0.72.0/22 2400:cb00::/32 2606:4700::/32 2803:f800::/32 2405:b500::/32 2405:8100::/32 2a06:98c0::/29
    2c0f:f248::/32`.split(/\s+/),
  ],
]);

const CLOUDFLARE = rangesOf(PROXY_PRESETS.get("cloudflare") ?? []);
/** Every request from a Worker in another zone arrives from this one address. */
const OTHER_ZONES_WORKER = parseAddress("2a06:98c0:3600::103")?.key;

export const isCloudflare = ({ key }: Address): boolean => findRange(CLOUDFLARE, key) !== undefined;
export const isOtherZonesWorker = ({ key }: Address): boolean => key === OTHER_ZONES_WORKER;

/** Some proxies add the port: `192.0.2.1:5678`, `[2001:db8::1]:443`. */
const withoutPort = (hop: string): string => hop.trim().replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, "$1$2");

export interface Proxies {
  trusts(peer: Address | undefined): boolean;
  /** Walks `X-Forwarded-For` from the right for as long as each hop is trusted. */
  clientOf(peer: Address | undefined, forwardedFor: string | null): Address | undefined;
}

export function trustProxies(trusted: readonly string[]): Proxies {
  const ranges = rangesOf(trusted.flatMap((entry) => PROXY_PRESETS.get(entry) ?? entry));
  const trusts = (peer: Address | undefined): peer is Address =>
    peer !== undefined && findRange(ranges, peer.key) !== undefined;
  return {
    trusts,
    clientOf(peer, forwardedFor) {
      const hops = forwardedFor ? forwardedFor.split(",") : [];
      let client = peer;
      // Anyone's Worker has a Cloudflare address and writes what it likes, so only the nearest such hop is believed.
      let crossedCloudflare = false;
      while (hops.length > 0 && trusts(client)) {
        if (isCloudflare(client)) {
          if (crossedCloudflare) break;
          crossedCloudflare = true;
        }
        client = parseAddress(withoutPort(hops.pop() ?? ""));
      }
      return client;
    },
  };
}
