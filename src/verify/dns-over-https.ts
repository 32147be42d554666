import type { Resolver } from "./reverse-dns.ts";

const TYPES = { A: 1, PTR: 12, AAAA: 28 };
const NO_ERROR = 0;
const NO_SUCH_NAME = 3;
const TIMEOUT_MS = 3000;

interface Reply {
  Status?: number;
  Answer?: { type: number; data: string }[];
}

/**
 * A resolver for the JSON form of DNS over HTTPS.
 *
 * @example
 * createVet({ reverseDns: dnsOverHttps({ url: "https://dns.google/resolve" }) });
 */
export function dnsOverHttps(
  options: { url?: string; fetch?: (url: string, init: RequestInit) => Promise<Response> } = {},
): Resolver {
  const { url = "https://cloudflare-dns.com/dns-query", fetch: send = fetch } = options;
  return async (name, type) => {
    const response = await send(`${url}?${new URLSearchParams({ name, type })}`, {
      headers: { accept: "application/dns-json" },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`the resolver answered HTTP ${response.status}`);
    }
    const { Status, Answer = [] }: Reply = await response.json();
    if (Status !== NO_ERROR && Status !== NO_SUCH_NAME) throw new Error(`DNS status ${Status}`);
    return Answer.filter((record) => record.type === TYPES[type]).map(({ data }) => data);
  };
}
