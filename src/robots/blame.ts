import type { Agent } from "../../agents/agent.ts";
import type { Decision } from "../decision.ts";
import { HOUR } from "../time.ts";
import { type Binding, bind, verdictOn } from "./binding.ts";
import { normalizePath } from "./escapes.ts";
import type { Policy } from "./policy.ts";

/** A robots.txt that the site served from `since` until the next version. */
export interface Version {
  readonly since: number;
  readonly policy: Policy;
}

/** Spoils each escape that we would respell, so that it matches only as a crawler that decodes nothing would have it. */
const asWritten = (text: string): string =>
  text.replace(/%[0-9a-f]{2}/gi, (found) => (normalizePath(found) === found ? found : `%25${found.slice(1)}`));

/**
 * Whether a verified crawler's refused request is its own fault. It is only if its vendor promises to obey, the path
 * is disallowed as it was sent, and that has been so for as long as the vendor may keep an old copy of the file.
 */
export function blameFor(
  agent: Agent,
  binding: Binding,
  literalPath: string,
  versions: readonly Version[],
  now: number,
): Decision["blame"] {
  if (!agent.obeys) return undefined;
  const path = literalPath.includes("%") ? asWritten(literalPath) : literalPath;
  const { allowed, rule = "" } = verdictOn(binding, path);
  if (allowed || (rule.includes("%") && asWritten(rule) !== rule)) return undefined;
  const oldestCopy = now - agent.cacheHours * HOUR;
  for (let index = versions.length - 1; index >= 0; index--) {
    const { since, policy } = versions[index] as Version;
    if (verdictOn(bind(policy, agent), path).allowed) break;
    if (since <= oldestCopy) return "violation";
  }
  return "may-not-have-seen";
}
