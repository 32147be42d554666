import type { ServerResponse } from "node:http";
import { type Decision, isRefused } from "../decision.ts";
import type { Lead, VetRequest } from "../gather.ts";
import type { Vet } from "../vet.ts";
import { headersOf, type NodeRequest, send, urlOf } from "./node-http.ts";
import { asksForRobots, localRobots } from "./robots-response.ts";
import { checkMiddlewareOptions, type MiddlewareOptions, peerOf, ServerEngine } from "./server.ts";

declare global {
  namespace Express {
    interface Locals {
      crawlvet: Decision;
    }
  }
}

export type ExpressOptions<Request extends NodeRequest = NodeRequest> = MiddlewareOptions<Request>;

type ExpressResponse = ServerResponse & { locals: { crawlvet?: Decision } };

export interface ExpressGuard<Request extends NodeRequest = NodeRequest> {
  (request: Request, response: ExpressResponse, next: (error?: unknown) => void): void;
  vet: Vet;
  /** A request as the core is given it, for the admin routes. */
  requestOf(request: Request): VetRequest;
  /** Stops the refresh timer. */
  close(): void;
}

const NO_CONTEXT = {};

/**
 * Middleware for Express 4 and 5. The decision is `res.locals.crawlvet`. Express's own `trust proxy` is not consulted,
 * since its `true` lets any client choose its address.
 *
 * @example
 * app.use(crawlvet({ robots: { file: "public/robots.txt" }, trustProxy: ["loopback"] }));
 */
export function crawlvet<Request extends NodeRequest = NodeRequest>(
  options: ExpressOptions<Request> = {},
): ExpressGuard<Request> {
  checkMiddlewareOptions(options, false);
  const { clientIp, clientAsn } = options;
  const engine = new ServerEngine(options);
  const servesRobots = engine.parts.sites.local !== undefined;
  const wantsRobots = ({ method = "GET", originalUrl, url = "" }: Request): boolean =>
    servesRobots && asksForRobots(method, originalUrl ?? url);

  function requestOf(request: Request, signed = false): VetRequest {
    const headers = headersOf(request);
    const peer = peerOf(request.socket);
    const url = signed ? engine.publicUrl(urlOf(request), peer, headers) : urlOf(request);
    const ip = clientIp ? clientIp(request) : peer;
    return { method: request.method ?? "GET", url, headers, ip, asn: clientAsn?.(request) };
  }

  /** Gives whether the request has been answered. */
  async function lookInto(request: Request, response: ExpressResponse, lead: Lead | undefined): Promise<boolean> {
    try {
      const decision =
        lead === undefined ? engine.unclaimed : await engine.judge(lead, requestOf(request, lead.signed), NO_CONTEXT);
      response.locals.crawlvet = decision;
      let answer: Response | undefined;
      if (isRefused(decision)) answer = await engine.refuse(decision);
      else if (wantsRobots(request)) answer = await localRobots(engine, request.method ?? "GET", NO_CONTEXT);
      if (answer !== undefined) await send(answer, response);
      return answer !== undefined;
    } catch (error) {
      response.locals.crawlvet = engine.failOpen(error);
      return response.headersSent;
    }
  }

  function crawlvet(request: Request, response: ExpressResponse, next: (error?: unknown) => void): void {
    const { headers } = request;
    const lead = engine.screen(headers["user-agent"], headers["signature-agent"] !== undefined);
    if (lead !== undefined || wantsRobots(request)) {
      lookInto(request, response, lead).then((answered) => answered || next());
      return;
    }
    response.locals.crawlvet = engine.unclaimed;
    next();
  }

  return Object.assign(crawlvet, { vet: engine, requestOf, close: () => engine.close() });
}
