import type { Agent, List } from "../../agents/agent.ts";
import { digestOf } from "../records.ts";
import { HOUR, MINUTE } from "../time.ts";
import { type AddressBook, canAccuse, type ListCopy } from "../verify/identity.ts";
import { type Ranges, rangesOf } from "../verify/ranges.ts";
import { type Context, inBackground, patiently } from "../waiting.ts";
import { downloadText } from "./download.ts";
import { readFeed } from "./feeds.ts";
import { type Outside, Slot } from "./slot.ts";
import type { Source } from "./source.ts";
import { type ListData, succeed, toEdition } from "./vetting.ts";

const MAX_FEED_BYTES = 2_000_000;
/** Requests make this instance ask a vendor no more often than this. */
const COOL_DOWN = 5 * MINUTE;
/** A copy this old shows that the schedule is not running. */
const NEGLECTED = 3 * HOUR;

function listSource({ url, format, size = 50 }: List, { fetch }: Outside): Source<ListData> {
  return {
    kind: "list",
    url,
    cost: size,
    async fetch(previous, now) {
      const entries = readFeed(await downloadText(fetch, url, MAX_FEED_BYTES), format).sort();
      const feed = await digestOf(entries);
      if (previous?.feed === feed && previous.held === undefined) return previous;
      return succeed(previous, toEdition(entries, feed), now);
    },
    summarize: ({ entries, dropped, held }) => ({
      size: entries,
      ...((held?.dropped ?? dropped).count > 0 && { dropped: held?.dropped ?? dropped }),
      ...(held && { held: { since: held.since, size: held.entries, why: held.why } }),
    }),
  };
}

class ListSlot extends Slot<ListData> implements ListCopy {
  readonly list: List;

  constructor(list: List, outside: Outside) {
    super(listSource(list, outside), outside);
    this.list = list;
  }

  get unread(): boolean {
    return this.copy === undefined && this.check?.digest !== undefined;
  }

  /** Whether a request should have it fetched, given how old a copy would do. */
  wantsFetch(age: number, now: number): boolean {
    const old = this.copy === undefined || Math.abs(now - this.copy.fetchedAt) >= age;
    return old && Math.abs(now - this.triedAt) >= COOL_DOWN;
  }
}

export interface Book extends AddressBook {
  readonly own: readonly ListSlot[];
  readonly siblings: readonly ListSlot[];
}

export const EMPTY_BOOK: Book = { own: [], siblings: [], added: undefined, honest: undefined };

/** Every vendor list, and which of them bear on each agent. */
export class Lists {
  readonly slots: readonly ListSlot[];
  readonly #books = new Map<Agent, Book>();
  readonly #agents: readonly Agent[];
  readonly #added: ReadonlyMap<string, Ranges>;
  readonly #outside: Outside;

  /** `added` is keyed by lower-case token. */
  constructor(agents: readonly Agent[], added: ReadonlyMap<string, Ranges>, outside: Outside) {
    const lists = new Map(agents.flatMap((agent) => agent.lists).map((list) => [list.url, list]));
    this.slots = [...lists.values()].map((list) => new ListSlot(list, outside));
    this.#agents = agents;
    this.#added = added;
    this.#outside = outside;
  }

  /** Takes one of the agents that this was made with. */
  bookFor(agent: Agent): Book {
    let book = this.#books.get(agent);
    if (book === undefined) {
      const slotsOf = ({ lists }: Agent): ListSlot[] =>
        lists.flatMap(({ url }) => this.slots.filter(({ list }) => list.url === url));
      const own = slotsOf(agent);
      const operators = new Set(this.#agents.filter(({ operator }) => operator === agent.operator).flatMap(slotsOf));
      book = {
        own,
        siblings: [...operators].filter((slot) => !own.includes(slot) && !slot.list.shared),
        added: this.#added.get(agent.token.toLowerCase()),
        honest: agent.honestRanges.length > 0 ? rangesOf(agent.honestRanges) : undefined,
      };
      this.#books.set(agent, book);
    }
    return book;
  }

  /** Where the schedule has not supplied an agent's list, fetches it into memory for the requests to come. */
  standIn({ own }: Book, context: Context, now: number): void {
    for (const slot of own) {
      if (slot.wantsFetch(NEGLECTED, now)) return void inBackground(context, this.#recheck(slot));
    }
  }

  /**
   * Looks again before a miss is held against a crawler: at its operator's other lists, and at the vendor, who may have
   * added the address since. A request fetches one list at most, to stay inside a Worker's CPU time.
   */
  async lookAgain({ own, siblings }: Book, context: Context, now: number): Promise<void> {
    const accuser = own.find((slot) => canAccuse(slot, now) && slot.wantsFetch(COOL_DOWN, now));
    const waits: Promise<unknown>[] = accuser === undefined ? [] : [patiently(context, this.#recheck(accuser))];
    for (const { reading } of siblings) if (reading.isDue(now)) waits.push(reading.ensure(context, now));
    if (waits.length > 0) await Promise.all(waits);
    if (accuser !== undefined || !own.every((slot) => canAccuse(slot, now))) return;
    const missing = siblings.find((slot) => slot.wantsFetch(NEGLECTED, now));
    if (missing !== undefined) inBackground(context, this.#recheck(missing));
  }

  async #recheck(slot: ListSlot): Promise<void> {
    await slot.recheck();
    if (slot.error !== undefined) this.#outside.warn(slot.id, `${slot.list.url} could not be fetched: ${slot.error}.`);
  }
}
