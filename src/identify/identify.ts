import type { Agent } from "../../agents/agent.ts";
import { AGENTS, CONTROL_TOKENS } from "../../agents/index.ts";
import { Sieve } from "./sieve.ts";
import { describeStranger, STRANGER_MARKS, type Stranger } from "./strangers.ts";
import { namesSender, wordEnd, wordStart } from "./words.ts";

const CONTROL_NAMES = new Set(CONTROL_TOKENS.map(({ token }) => token.toLowerCase()));

/** Reads the claim in a User-Agent header: a whole token, in any letter case, anywhere but in a URL or a mention. */
export class Identifier {
  /** Keyed by first word, since a few tokens have several. The longest comes first. */
  readonly #byWord = new Map<string, Agent[]>();
  readonly #sieve: Sieve;
  #marked = false;

  constructor(agents: readonly Agent[]) {
    for (const agent of agents.toSorted((a, b) => b.token.length - a.token.length)) {
      if (agent.signedOnly) continue;
      const word = agent.token.slice(0, wordEnd(agent.token, 0)).toLowerCase();
      this.#byWord.set(word, [...(this.#byWord.get(word) ?? []), agent]);
    }
    // The sieve stops at any word that holds a mark, so most tokens need no entry of their own.
    const unmarked = [...this.#byWord.keys()].filter((word) => !STRANGER_MARKS.some((mark) => word.includes(mark)));
    this.#sieve = new Sieve([...STRANGER_MARKS, ...unmarked]);
  }

  identify(userAgent: string): Agent | undefined {
    const text = this.#sieve.open(userAgent);
    this.#marked = false;
    for (let at = this.#sieve.next(0); at !== -1; ) {
      this.#marked = true;
      const end = wordEnd(text, at);
      // "compatible" comes just before most tokens, and is not worth a look-up.
      const agent = text.startsWith("compatible", end - 10) ? undefined : this.#agentAt(text, wordStart(text, at), end);
      if (agent !== undefined) return agent;
      at = this.#sieve.next(Math.max(end, at + 1));
    }
    return undefined;
  }

  /** The catalogued agent, or else the stranger, behind a header. Undefined for people. */
  describe(userAgent: string, libraries: boolean): Agent | Stranger | undefined {
    const agent = this.identify(userAgent);
    if (agent !== undefined) return agent;
    const stranger = describeStranger(userAgent.slice(0, 512), this.#marked, libraries);
    if (stranger === undefined) return undefined;
    // A catalogued token that made no claim above was only borrowed, and a control token is never a claim.
    const names = stranger.names.filter((name) => {
      const word = name.toLowerCase();
      return !CONTROL_NAMES.has(word) && !this.#byWord.get(word)?.some(({ token }) => token.length === word.length);
    });
    return names.length > 0 ? { kind: stranger.kind, names } : undefined;
  }

  #agentAt(text: string, start: number, endOfWord: number): Agent | undefined {
    const agents = this.#byWord.get(text.slice(start, endOfWord).toLowerCase());
    if (agents === undefined) return undefined;
    for (const agent of agents) {
      const end = start + agent.token.length;
      const whole =
        end === endOfWord ||
        (text.slice(start, end).toLowerCase() === agent.token.toLowerCase() && wordEnd(text, end) === end);
      if (!whole || !namesSender(text, start, end)) continue;
      if (agent.borrowedBy.length === 0 || !agent.borrowedBy.some((other) => text.toLowerCase().includes(other)))
        return agent;
    }
    return undefined;
  }
}

export const catalogue: Identifier = /* @__PURE__ */ new Identifier(AGENTS);

/**
 * The catalogued agent that a User-Agent header claims to be. It is a claim and no proof.
 *
 * @example
 * identify("Mozilla/5.0 (compatible; GPTBot/1.4)")?.operator; // "OpenAI"
 */
export function identify(userAgent: string | null | undefined): Agent | undefined {
  return userAgent ? catalogue.identify(userAgent) : undefined;
}
