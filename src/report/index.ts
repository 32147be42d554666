import type { ServerResponse } from "node:http";
import type { MiddlewareHandler } from "hono";
import * as v from "valibot";
import { EdgeEngine } from "../adapters/bindings.ts";
import type { ExpressGuard } from "../adapters/express.ts";
import type { HonoGuard } from "../adapters/hono.ts";
import { type NodeRequest, send } from "../adapters/node-http.ts";
import { Engine, type Vet } from "../vet.ts";
import { Admin, asksForAdmin } from "./admin.ts";

export type { Warning } from "./alarms.ts";
export type { LintResponse, RefreshResponse, ReportResponse, StatusResponse } from "./api.ts";
export type { Refusal } from "./counts.ts";
export type { Problem } from "./replies.ts";
export type { Figures, Summary } from "./summary.ts";

export interface AdminOptions {
  /** At least 16 characters. With none, the routes do not exist. On Workers it defaults to `CRAWLVET_ADMIN_TOKEN`. */
  token?: string | undefined;
}

const OPTIONS = v.strictObject({ token: v.optional(v.unknown()) });

function adminFor(guard: { vet: Vet }, options: AdminOptions): Admin {
  const engine = guard?.vet;
  if (!(engine instanceof Engine))
    throw new TypeError("crawlvet: the first argument must be what crawlvet() returned.");
  if (!v.is(OPTIONS, options)) throw new TypeError("crawlvet: the admin options must be { token }.");
  return new Admin(engine, { token: options.token, edge: engine instanceof EdgeEngine });
}

/**
 * The dashboard and admin API at `/.crawlvet/`, for Hono on Node or on Workers.
 *
 * @example
 * const guard = crawlvet({ trustProxy: ["loopback"] });
 * app.use(honoAdmin(guard, { token: process.env.CRAWLVET_ADMIN_TOKEN }), guard);
 */
export function honoAdmin(guard: HonoGuard, options: AdminOptions = {}): MiddlewareHandler {
  const admin = adminFor(guard, options);
  return function crawlvetAdmin(c, next) {
    if (!asksForAdmin(c.req.url)) return next();
    return admin
      .answer(() => ({ ...guard.requestOf(c), text: () => c.req.text() }), guard.contextOf(c))
      .then<Response | undefined>(async (response) => response ?? void (await next()));
  };
}

const MAX_BODY = 4096;

/** A body parser that was mounted earlier has already emptied the stream. A body too long to be ours is cut short. */
async function textOf(request: NodeRequest & { body?: unknown }): Promise<string> {
  const { body = "" } = request;
  if (request.readableEnded)
    return typeof body === "string" || body instanceof Uint8Array ? String(body) : JSON.stringify(body);
  let text = "";
  for await (const chunk of request.setEncoding("utf8")) text = (text + chunk).slice(0, MAX_BODY);
  return text;
}

/**
 * The dashboard and admin API at `/.crawlvet/`, for Express 4 and 5.
 *
 * @example
 * const guard = crawlvet({ trustProxy: ["loopback"] });
 * app.use(expressAdmin(guard, { token: process.env.CRAWLVET_ADMIN_TOKEN }), guard);
 */
export function expressAdmin<Request extends NodeRequest>(
  guard: ExpressGuard<Request>,
  options: AdminOptions = {},
): (request: Request, response: ServerResponse, next: (error?: unknown) => void) => void {
  const admin = adminFor(guard, options);
  return function crawlvetAdmin(request, response, next) {
    if (!asksForAdmin(request.originalUrl ?? request.url ?? "")) return next();
    admin
      .answer(() => ({ ...guard.requestOf(request), text: () => textOf(request) }), {})
      .then((answer) => (answer === undefined ? next() : send(answer, response)))
      .catch(next);
  };
}
