import type { Rules } from "../decide.ts";
import { isUtf16, MAX_ROBOTS_BYTES } from "../robots/bytes.ts";
import { Policy } from "../robots/policy.ts";
import { type Context, Reading } from "../waiting.ts";
import { KEEP } from "./checks.ts";
import { History, haveSameRules } from "./history.ts";
import type { RobotsData, RobotsOrigin } from "./robots-sources.ts";
import { type Outside, Slot } from "./slot.ts";

/** One robots.txt: its newest good copy, compiled, and its past. */
export class Site {
  readonly slot: Slot<RobotsData>;
  readonly history: History;
  /** Asks the file's origin again, at most once a minute and only while crawlers come. */
  readonly reading: Reading = new Reading((context, now) => this.#read(context, now));
  readonly local: boolean;
  /** The copy in memory may have rules that the store lacks. */
  unsaved = false;
  usedAt = 0;
  readonly #outside: Outside;
  #compiled: { data: RobotsData; rules: Rules } | undefined;

  constructor(origin: RobotsOrigin, outside: Outside) {
    const { url, local, initial } = origin;
    this.local = local;
    this.history = new History(url, outside.records, (file) => this.#policyOf(file));
    this.#outside = outside;
    this.slot = new Slot<RobotsData>(
      {
        kind: "robots",
        url,
        local,
        cost: 100,
        async fetch(previous) {
          const data = await origin.read();
          const same = previous?.file === data.file && previous.open.join() === data.open.join();
          return same && previous !== initialData ? previous : data;
        },
        summarize: ({ file }) => ({ size: file.length }),
        whenStored: ({ file }, now) => this.history.note(file, now),
      },
      outside,
    );
    // Its checksum takes a promise to compute, so the first read replaces it with a copy that has one.
    const initialData = initial === undefined ? undefined : { file: initial, open: [] };
    if (initialData !== undefined) this.slot.copy = { data: initialData, digest: "", fetchedAt: 0 };
  }

  /** The copy in force. A fetched one is dropped once its origin has failed for 30 days. */
  data(now: number): RobotsData | undefined {
    const { copy } = this.slot;
    return copy !== undefined && (this.local || now - copy.fetchedAt <= KEEP) ? copy.data : undefined;
  }

  rules(now: number): Rules | undefined {
    const data = this.data(now);
    if (data === undefined) return undefined;
    if (this.#compiled?.data !== data) {
      this.#warnAbout(data.file);
      this.#compiled = { data, rules: { policy: this.#policyOf(data.file), open: data.open } };
    }
    return this.#compiled.rules;
  }

  /** Whether storing the copy in memory would change the stored rules. */
  hasNewRules(): boolean {
    const { copy, stored } = this.slot;
    return copy !== undefined && !haveSameRules(copy.data.file, stored?.data.file ?? "");
  }

  #policyOf(file: string): Policy {
    return this.#compiled?.data.file === file ? this.#compiled.rules.policy : new Policy(file);
  }

  #warnAbout(file: string): void {
    const { warn } = this.#outside;
    if (isUtf16(file))
      warn(
        "utf-16",
        "robots.txt is saved as UTF-16, which crawlers cannot read, so it has no rules. Save it as UTF-8.",
      );
    if (file.length > MAX_ROBOTS_BYTES)
      warn("robots-size", "robots.txt is over 500 KiB. Crawlers ignore the lines past that, and so do we.");
  }

  async #read(context: Context, now: number): Promise<void> {
    const { slot } = this;
    await Promise.all([slot.recheck(), this.local || slot.reading.ensure(context, now)]);
    this.unsaved = !this.local && slot.copy !== undefined && slot.copy.digest !== slot.stored?.digest;
    if (slot.error === undefined) return;
    const meanwhile = this.data(now) ? "The last good copy stays in force." : "No rules apply until it can be.";
    this.#outside.warn("robots", `robots.txt could not be read from ${slot.source.url}: ${slot.error}. ${meanwhile}`);
  }
}
