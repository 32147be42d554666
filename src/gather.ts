import type { Agent } from "../agents/agent.ts";
import { agentFor, decide, type Facts, isRead } from "./decide.ts";
import type { Decision } from "./decision.ts";
import type { Stranger } from "./identify/strangers.ts";
import type { Parts } from "./parts.ts";
import { type Book, EMPTY_BOOK } from "./refresh/lists.ts";
import type { Site } from "./refresh/site.ts";
import { parseTarget } from "./target.ts";
import { parseAddress } from "./verify/address.ts";
import { addressDoubt } from "./verify/identity.ts";
import type { Context } from "./waiting.ts";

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

export interface Outcome {
  decision: Decision;
  facts: Facts;
}

const NO_VERSIONS: Facts["versions"] = [];

const isAgent = (who: Lead["who"]): who is Agent => who !== undefined && "token" in who;

function isStale({ mode }: Parts, site: Site | undefined, { own }: Book, now: number): boolean {
  if (mode.reading.isDue(now) || site?.reading.isDue(now)) return true;
  for (const { reading } of own) if (reading.isDue(now)) return true;
  return false;
}

/** Asks DNS and looks at the lists again, for a claim that they have not settled in the crawler's favour. */
async function seekProof(parts: Parts, facts: Facts, book: Book, context: Context): Promise<void> {
  const { agent, address, now } = facts;
  if (address === undefined) return;
  const asking = agent.reverseDns.length > 0 ? parts.dns?.ask(address, agent.reverseDns, context, now) : undefined;
  if (book.own.length > 0) await parts.lists.lookAgain(book, context, now);
  facts.dns = await asking;
}

/**
 * Collects the facts of a request and has them decided. It decides first on what is in memory, and goes out only for
 * what that decision shows to be missing, so a verified crawler waits for nothing. Undefined where nothing is claimed.
 */
export async function gather(
  parts: Parts,
  lead: Lead,
  request: VetRequest,
  context: Context,
): Promise<Outcome | undefined> {
  const { settings, sites, lists, proxies } = parts;
  const { method, headers } = request;
  const now = parts.now();
  const claimed = isAgent(lead.who) ? lead.who : undefined;
  const signer = lead.signed ? await parts.directories.signerOf(request, claimed, context, now) : undefined;
  const known = signer?.agent ?? claimed;
  const stranger = known === undefined && isRead(method) ? (lead.who as Stranger | undefined) : undefined;
  if (known === undefined && stranger === undefined) return undefined;

  const target = parseTarget(request.url);
  const site = sites.at(target.origin, now);
  if (known === undefined && site === undefined) return undefined;
  const book = known === undefined ? EMPTY_BOOK : lists.bookFor(known);
  // /robots.txt must pass without the rules, since our own fetch of them may come through here.
  const rulesFrom = target.pathname === "/robots.txt" ? undefined : site;
  if (isStale(parts, rulesFrom, book, now)) {
    await Promise.all([parts.mode, rulesFrom, ...book.own].map((part) => part?.reading.ensure(context, now)));
  }
  const rules = site?.rules(now);
  const agent = known ?? (stranger && agentFor(stranger, rules?.policy, settings));
  if (agent === undefined) return undefined;

  const facts: Facts = {
    agent,
    stranger: known === undefined,
    userAgent: lead.userAgent,
    method,
    target,
    address: proxies.clientOf(parseAddress(request.ip), headers),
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
  let decision = decide(facts, settings);
  lists.standIn(book, context, now);

  if (decision.identity !== "verified" && book.own.length + agent.reverseDns.length > 0) {
    const { doubt, ip = "missing" } = decision.evidence;
    if (addressDoubt(facts.address) === undefined) {
      if (doubt !== "local-client") await seekProof(parts, facts, book, context);
      decision = decide(facts, settings);
    } else if (doubt !== "address-cloudflare-worker" && doubt !== "local-client") {
      parts.warn(
        "address",
        `${agent.token}'s address is ${ip}, which looks like a proxy's, so it cannot be verified. ${parts.addressAdvice}`,
      );
    }
  }
  if (decision.blame !== undefined && site?.history.reading.isDue(now)) {
    await site.history.reading.ensure(context, now);
    facts.versions = site.history.versions;
    decision = decide(facts, settings);
  }
  if (decision.crawlDelay !== undefined) {
    facts.earlyBy = await parts.pacer.earlyBy(decision, facts);
    if (facts.earlyBy > 0) decision = decide(facts, settings);
  }
  if (site !== undefined) {
    if (rulesFrom === undefined) sites.catchUp(site, decision.identity === "verified", context, now);
    else sites.save(site, decision.identity === "verified", context, now);
  }
  return { decision, facts };
}
