import type { Agent } from "../agents/agent.ts";
import { agentFor, decide, type Facts, isRead } from "./decide.ts";
import { followUp, type Outcome } from "./follow-up.ts";
import type { Stranger } from "./identify/strangers.ts";
import type { Parts } from "./parts.ts";
import type { Signer } from "./refresh/directories.ts";
import { type Book, EMPTY_BOOK } from "./refresh/lists.ts";
import type { Site } from "./refresh/site.ts";
import { parseTarget, type Target } from "./target.ts";
import { type Context, NO_CONTEXT } from "./waiting.ts";

export interface VetRequest {
  method: string;
  /** Absolute, and as the client asked for it. */
  url: string;
  headers: Pick<Headers, "get">;
  /** The client's address; or, with `trustProxy`, the address that connected. */
  ip?: string | null | undefined;
  /** The client's autonomous system, where the platform says. */
  asn?: number | undefined;
}

/** What the headers alone say of a request that may not be a person's. */
export interface Lead {
  userAgent: string;
  who: Agent | Stranger | undefined;
  signed: boolean;
}

/** Not a promise where all was in memory, as it is for nearly every verified crawler. Undefined where nothing is claimed. */
export type Gathered = Outcome | undefined | Promise<Outcome | undefined>;

const NO_VERSIONS: Facts["versions"] = [];

const agentOf = ({ who }: Lead): Agent | undefined => (who !== undefined && "token" in who ? who : undefined);

/** Collects the facts of a request, and has them decided. */
export function gather(parts: Parts, lead: Lead, request: VetRequest, context: Context): Gathered {
  const now = parts.now();
  if (!lead.signed) return load(parts, lead, request, context, now, undefined);
  return parts.directories
    .signerOf(request, agentOf(lead), context, now)
    .then((signer) => load(parts, lead, request, context, now, signer));
}

function isStale({ mode }: Parts, site: Site | undefined, { own }: Book, now: number): boolean {
  if (mode.reading.isDue(now) || site?.reading.isDue(now)) return true;
  for (const { reading } of own) if (reading.isDue(now)) return true;
  return false;
}

/** Brings the mode, the site's rules and the agent's lists up to date, where they are not. */
function load(
  parts: Parts,
  lead: Lead,
  request: VetRequest,
  context: Context,
  now: number,
  signer: Signer | undefined,
): Gathered {
  const known = signer?.agent ?? agentOf(lead);
  if (known === undefined && (lead.who === undefined || !isRead(request.method))) return undefined;
  const target = parseTarget(request.url);
  const site = parts.sites.at(target.origin, now);
  if (known === undefined && site === undefined) return undefined;
  const book = known === undefined ? EMPTY_BOOK : parts.lists.bookFor(known);
  const subject: Subject = { lead, request, known, signer, target, site, book, now };

  // /robots.txt must pass without the rules, since our own fetch of them may come through here.
  const rulesFrom = target.pathname === "/robots.txt" ? undefined : site;
  if (!isStale(parts, rulesFrom, book, now)) return weigh(parts, subject, context);
  // With a context of its own, a request can share the reads that these have in common.
  const own = context === NO_CONTEXT ? {} : context;
  const readings = [parts.mode, rulesFrom, ...book.own].map((part) => part?.reading.ensure(own, now));
  return Promise.all(readings).then(() => weigh(parts, subject, context));
}

interface Subject {
  lead: Lead;
  request: VetRequest;
  /** The catalogued agent that is claimed or that signed. Without one, the lead is a stranger. */
  known: Agent | undefined;
  signer: Signer | undefined;
  target: Target;
  site: Site | undefined;
  book: Book;
  now: number;
}

function weigh(
  parts: Parts,
  { lead, request, known, signer, target, site, book, now }: Subject,
  context: Context,
): Gathered {
  const rules = site?.rules(now);
  const agent = known ?? agentFor(lead.who as Stranger, rules?.policy, parts.settings);
  if (agent === undefined) return undefined;
  const facts: Facts = {
    agent,
    stranger: known === undefined,
    userAgent: lead.userAgent,
    method: request.method,
    target,
    address: parts.proxies.clientOf(request.ip, request.headers),
    asn: agent.asns.length > 0 ? request.asn : undefined,
    book,
    dns: undefined,
    signedBy: signer?.directory,
    recorded: undefined,
    rules,
    versions: site?.history.versions ?? NO_VERSIONS,
    earlyBy: 0,
    mode: parts.mode.current,
    now,
  };
  return followUp(parts, { facts, decision: decide(facts, parts.settings), book, site }, context);
}
