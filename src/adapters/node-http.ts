import type { IncomingMessage, ServerResponse } from "node:http";
import type { TLSSocket } from "node:tls";
import type { VetRequest } from "../gather.ts";

/** Between Node's HTTP objects and the web's. */

export type NodeRequest = IncomingMessage & { originalUrl?: string };

/** A Host that held `/` or `?` would move the path that is judged. */
const HOST = /^(?:[a-z0-9._-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?$/i;
const PLAIN_HOST = /^(?!.*xn--)[a-z0-9.-]*\.[a-z]+$/;

export function urlOf(request: NodeRequest): string {
  const { host = "" } = request.headers;
  const scheme = (request.socket as TLSSocket).encrypted ? "https" : "http";
  const origin =
    PLAIN_HOST.test(host) || (HOST.test(host) && URL.canParse(`http://${host}`)) ? host : "unknown.invalid";
  // `originalUrl` keeps the mount prefix. A target may be a whole URL, or `*`.
  const target = request.originalUrl ?? request.url ?? "/";
  const path = target.startsWith("/") ? target : target.replace(/^(?:[a-z]+:\/\/[^/?#]*)?\/?/i, "/");
  return `${scheme}://${origin}${path}`;
}

export function headersOf({ headers }: IncomingMessage): VetRequest["headers"] {
  return {
    get(name) {
      const value = headers[name];
      return typeof value === "string" ? value : Array.isArray(value) ? value.join(", ") : null;
    },
  };
}

export async function send(response: Response, to: ServerResponse): Promise<void> {
  const body = new Uint8Array(await response.arrayBuffer());
  to.statusCode = response.status;
  for (const [name, value] of response.headers) {
    if (name === "set-cookie") to.appendHeader(name, value);
    else to.setHeader(name, value);
  }
  to.end(body);
}
