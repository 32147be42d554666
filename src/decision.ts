import type { Agent } from "../agents/agent.ts";
import type { ContentUse } from "./robots/content-use.ts";
import type { Verdict } from "./robots/policy.ts";

export type Mode = "log" | "enforce";
export type Identity = "verified" | "spoofed" | "unverifiable" | "unclaimed";
export type Action = "allow" | "block" | "throttle";

/** Why a claim could be neither verified nor disproved. docs/reasons.md explains each. */
export type Doubt =
  | "no-method"
  | "no-proof-shown"
  | "address-missing"
  | "address-not-public"
  | "address-cloudflare"
  | "address-cloudflare-worker"
  | "list-missing"
  | "list-stale"
  | "list-change-held"
  | "other-list"
  | "shared-address"
  | "known-source"
  | "local-client"
  | "dns-inconclusive";

/** A stable code for why the action was chosen. A request that passes unverified gives its doubt. */
export type Reason =
  | "unclaimed"
  | "verified"
  | "robots-txt"
  | "exempt"
  | "spoofed"
  | "unprovable"
  | "disallowed"
  | "crawl-delay"
  | "internal-error"
  | Doubt;

export interface Evidence {
  /** The client's address. An IPv4 address in IPv6 form is given as IPv4. */
  ip?: string;
  /** What verified the claim, or disproved it. */
  method?: "ip-list" | "owner-range" | "reverse-dns" | "signature" | "asn";
  /** The entry of the list that holds the address. */
  range?: string;
  /** The URL of the list or key directory that was consulted. */
  source?: string;
  /** Seconds since that list was last fetched. */
  listAge?: number;
  /** The confirmed reverse name. */
  hostname?: string;
  asn?: number;
  doubt?: Doubt;
}

export interface Decision {
  /** Absent where nothing is claimed. */
  agent?: Agent;
  identity: Identity;
  /** Absent where robots.txt was not consulted. */
  robots?: Verdict;
  /** What enforce mode does. */
  action: Action;
  reason: Reason;
  mode: Mode;
  evidence: Evidence;
  /** Set where a verified crawler whose vendor promises to obey asked for a path that is disallowed as written. */
  blame?: "violation" | "may-not-have-seen";
  /** The seconds between requests that this agent is held to. */
  crawlDelay?: number;
  /** On a throttle, the seconds until it may ask again. */
  retryAfter?: number;
  contentUse?: ContentUse;
}

const unclaimed = (mode: Mode): Decision =>
  Object.freeze({ identity: "unclaimed", action: "allow", reason: "unclaimed", mode, evidence: Object.freeze({}) });

/** What every browser gets, so that it costs no allocation. */
export const UNCLAIMED: Readonly<Record<Mode, Decision>> = { log: unclaimed("log"), enforce: unclaimed("enforce") };

/** Whether the request is answered by us and kept from the site. */
export const isRefused = ({ action, mode }: Decision): boolean => action !== "allow" && mode === "enforce";
