import type { Agent, List } from "../../agents/agent.ts";
import { digestOf } from "../records.ts";
import { HOUR, MINUTE } from "../time.ts";
import { type AddressBook, canAccuse, type ListCopy } from "../verify/identity.ts";
import { type Ranges, rangesOf } from "../verify/ranges.ts";
import { type Context, inBackground, Reading } from "../waiting.ts";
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
/** Once a request has started on this many list entries it starts on no more, for the sake of a Worker's CPU time. */
const COST_PER_REQUEST = 850;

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
    vet: succeed,
    summarize: ({ entries, dropped, held }) => ({
      size: entries,
      ...((held?.dropped ?? dropped).count > 0 && { dropped: held?.dropped ?? dropped }),
      ...(held && { held: { since: held.since, size: held.entries, why: held.why } }),
    }),
  };
}

class ListSlot extends Slot<ListData> implements ListCopy {
  readonly list: List;
  /** A fetch that requests ask for, and that others can wait on. `wantsFetch` says when. */
  readonly fetching: Reading;

  constructor(list: List, outside: Outside) {
    super(listSource(list, outside), outside);
    this.list = list;
    this.fetching = new Reading(async () => {
      await this.recheck();
      if (this.error !== undefined) outside.warn(this.id, `${list.url} could not be fetched: ${this.error}.`);
    }, 0);
  }

  get unread(): boolean {
    const { copy, check, error } = this;
    return copy === undefined && (check?.digest !== undefined || (error ?? check?.error) === undefined);
  }

  /** Whether a request should have it fetched, or wait for that, given how old a copy would do. */
  wantsFetch(age: number, now: number): boolean {
    const old = this.copy === undefined || Math.abs(now - this.copy.fetchedAt) >= age;
    return old && (this.fetching.busy || Math.abs(now - this.triedAt) >= COOL_DOWN);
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

  /** `added` is keyed by lower-case token. */
  constructor(agents: readonly Agent[], added: ReadonlyMap<string, Ranges>, outside: Outside) {
    const lists = new Map(agents.flatMap((agent) => agent.lists).map((list) => [list.url, list]));
    this.slots = [...lists.values()].map((list) => new ListSlot(list, outside));
    this.#agents = agents;
    this.#added = added;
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
      if (slot.wantsFetch(NEGLECTED, now) && !slot.fetching.busy)
        return void inBackground(context, slot.fetching.ensure(context, now));
    }
  }

  /**
   * Looks again before a miss is held against a crawler: at the vendor, who may have added the address since, and at
   * the operator's other lists.
   */
  async lookAgain({ own, siblings }: Book, context: Context, now: number): Promise<void> {
    const accuser = own.find((slot) => canAccuse(slot, now) && slot.wantsFetch(COOL_DOWN, now));
    const waits = accuser === undefined ? [] : [accuser.fetching.ensure(context, now)];
    for (const { reading } of siblings) if (reading.isDue(now)) waits.push(reading.ensure(context, now));
    if (waits.length > 0) await Promise.all(waits);
    if (!own.every((slot) => canAccuse(slot, now))) return;

    let cost = 0;
    const lacking = siblings.filter((slot) => {
      if (cost >= COST_PER_REQUEST || !slot.wantsFetch(NEGLECTED, now)) return false;
      cost += slot.source.cost;
      return true;
    });
    if (lacking.length > 0) await Promise.all(lacking.map(({ fetching }) => fetching.ensure(context, now)));
  }
}
