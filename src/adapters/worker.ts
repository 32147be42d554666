import * as v from "valibot";
import { isRefused } from "../decision.ts";
import { checkOptions, httpUrl, type VetOptions } from "../options.ts";
import { assemble } from "../parts.ts";
import { type Assets, KEPT_HEADER } from "../refresh/robots-sources.ts";
import { Admin, type AdminEnv, asksForAdmin } from "../report/admin.ts";
import { isHtml, toByteString } from "../robots/bytes.ts";
import { type Context, within } from "../waiting.ts";
import { messageOf } from "../warnings.ts";
import { contextOf, EdgeEngine, EdgeRequest, type Env, type ExecutionContext, type Scheduled } from "./bindings.ts";
import { assetsOrigin, type Origin, routeOrigin, upstreamOrigin, type WorkerFetch, withVerdict } from "./origin.ts";
import { rehearse } from "./rehearsal.ts";
import { asksForRobots, localRobots, robotsResponse } from "./robots-response.ts";

export { CrawlDelayClock } from "./durable-clock.ts";

export interface WorkerOptions extends VetOptions {
  /** The site's URL, where the Worker is not on a route in front of it. The variable `UPSTREAM` also sets it. */
  upstream?: string;
  /** Requests to the origin go through this too. */
  fetch?: WorkerFetch;
}

export interface WorkerEnv extends Env, AdminEnv {
  UPSTREAM?: string;
  ASSETS?: Assets & { fetch: WorkerFetch };
  CRAWLVET_ORIGIN_SECRET?: string;
}

export interface Worker {
  fetch(request: Request, env: unknown, ctx: ExecutionContext): Promise<Response>;
  scheduled: Scheduled;
}

interface Running {
  engine: EdgeEngine;
  admin: Admin;
  origin: Origin;
  secret: string | undefined;
}

const ROBOTS_TIMEOUT_MS = 10_000;

function start(options: WorkerOptions, env: WorkerEnv): Running {
  const { fetch: given } = options;
  const send: WorkerFetch = (input, init) => (given ?? fetch)(input, init);
  const misspelt = Boolean(env.UPSTREAM) && !v.is(httpUrl, env.UPSTREAM);
  const upstream = (misspelt ? undefined : env.UPSTREAM) || options.upstream;
  const origin = upstream
    ? upstreamOrigin(upstream, send)
    : env.ASSETS
      ? assetsOrigin(env.ASSETS, send)
      : routeOrigin(send);
  const engine = new EdgeEngine(options, origin.robots);
  const secret = env.CRAWLVET_ORIGIN_SECRET?.trim() || undefined;
  const sendable = secret === undefined || /^[ -~]+$/.test(secret);
  if (misspelt)
    engine.parts.warn(
      "UPSTREAM",
      'the variable UPSTREAM must be a URL such as "https://origin.example.com", and is ignored.',
    );
  if (!sendable)
    engine.parts.warn("secret", "CRAWLVET_ORIGIN_SECRET must be printable ASCII to go in a header, and is ignored.");
  return { engine, admin: new Admin(engine, { edge: true }), origin, secret: sendable ? secret : undefined };
}

function badGateway({ engine }: Running, error: unknown): Response {
  engine.parts.warn("origin", `the origin could not be reached: ${messageOf(error)}.`);
  return new Response("The site's origin server could not be reached.\n", {
    status: 502,
    headers: { "cache-control": "no-store" },
  });
}

async function isFailure(response: Response): Promise<boolean> {
  const { status, headers } = response;
  if (status >= 400) return status !== 404 && status !== 410;
  if (status !== 200 || !headers.get("content-type")?.includes("html")) return false;
  // Some sites serve real rules as text/html, so the body decides.
  const reader = response.clone().body?.getReader();
  const first = await reader?.read();
  reader?.cancel().catch(() => undefined);
  return isHtml(toByteString(first?.value?.subarray(0, 1024) ?? ""));
}

/** Crawlers read a 5xx here as a ban on the whole site, and a 403 as no rules. So a copy that is enforced is also served. */
async function serveRobots(running: Running, request: Request, context: Context): Promise<Response> {
  const { engine, origin } = running;
  const local = await localRobots(engine, request.method, context);
  if (local !== undefined) return local;
  const response = await within(ROBOTS_TIMEOUT_MS, origin.send(request)).catch((error: unknown) =>
    badGateway(running, error),
  );
  if (!(await isFailure(response).catch(() => true))) return response;
  const kept = await engine.robotsFile(new URL(request.url).origin, context);
  if (!kept?.length) return response;
  response.body?.cancel().catch(() => undefined);
  return robotsResponse(kept, request.method, { [KEPT_HEADER]: "1", "cache-control": "no-store" });
}

/**
 * The standalone Worker, in front of a site.
 *
 * @example
 * export default createWorker({ exempt: { paths: ["/api"] } });
 */
export function createWorker(options: WorkerOptions = {}): Worker {
  checkOptions(options, { upstream: v.optional(httpUrl) });
  // The real parts wait for the bindings. These show the mistakes in the options that only putting them together does.
  rehearse(assemble(options, {}));
  let running: Running | undefined;

  function runningIn(env: unknown): Running {
    running ??= start(options, env ?? {});
    running.engine.attach(env);
    return running;
  }

  return {
    async fetch(request, env, ctx) {
      const running = runningIn(env);
      const { engine, admin, origin, secret } = running;
      const { url, headers } = request;
      if (asksForAdmin(url)) {
        const read = () => ({ ...new EdgeRequest(request), text: () => request.text() });
        const answer = await admin.answer(read, contextOf(env, ctx));
        if (answer !== undefined) return answer;
      }
      const lead = engine.screen(headers.get("user-agent"), headers.has("signature-agent"));
      const decision = lead
        ? await engine.judge(lead, new EdgeRequest(request), contextOf(env, ctx))
        : engine.unclaimed;
      if (isRefused(decision)) return engine.refuse(decision);
      const onward = withVerdict(request, decision, secret);
      if (asksForRobots(request.method, url)) return serveRobots(running, onward, contextOf(env, ctx));
      try {
        return await origin.send(onward);
      } catch (error) {
        return badGateway(running, error);
      }
    },
    scheduled: (controller, env, ctx) => runningIn(env).engine.scheduled(controller, env, ctx),
  };
}
