import type { Facts } from "../../decide.ts";
import type { Decision } from "../../decision.ts";
import type { Finding } from "../../verify/identity.ts";

/**
 * One of our own events says who the client was on the evidence of the time, which today's lists cannot better.
 * `decide` weighs evidence itself, so it is given the least that leads to the same identity, and the recorded evidence
 * is put back afterwards. Ranges that the owner has added since still count.
 */

export function standInFor({ identity }: Finding, facts: Facts): void {
  const { book } = facts;
  const unknown = book.own.map(({ list }) => ({ list, copy: undefined, unread: false }));
  facts.book = { ...book, own: identity === "spoofed" ? [] : unknown, siblings: [] };
  facts.signedBy = identity === "verified" ? "recorded" : undefined;
  facts.dns = identity === "spoofed" ? "no" : undefined;
}

export function restore({ identity, evidence }: Finding, decision: Decision): void {
  if (decision.identity !== identity) return;
  if (decision.reason === decision.evidence.doubt) decision.reason = evidence.doubt ?? decision.reason;
  decision.evidence = evidence;
}
