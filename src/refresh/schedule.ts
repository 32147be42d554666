import { believable, MINUTE } from "../time.ts";
import { messageOf } from "../warnings.ts";
import type { Check } from "./checks.ts";
import type { Outside, Slot } from "./slot.ts";
import type { Source, Summary } from "./source.ts";

export interface RefreshOptions {
  /** Do only as much as fits one scheduled run on Cloudflare's free plan, the longest overdue first. */
  light?: boolean;
  /** Check sources whether or not they are due. */
  force?: boolean;
  /** Check only the sources with these ids. */
  only?: readonly string[];
}

/** What is known of one source. Times are epoch milliseconds. */
export interface SourceStatus extends Partial<Summary> {
  id: string;
  kind: Source<unknown>["kind"];
  url: string;
  checkedAt?: number;
  fetchedAt?: number;
  error?: string;
}

export interface SourceReport extends SourceStatus {
  outcome: "updated" | "unchanged" | "held" | "failed";
}

/** Starts the error of a source that was fetched, but could not be stored. */
export const NOT_STORED = "not stored";

/** How often the schedule is meant to run. */
export const RUN_EVERY = 5 * MINUTE;
/** Short of two hours by the time that a source may wait its turn. */
const RECHECK_AFTER = 90 * MINUTE;
const RETRY_AFTER = 15 * MINUTE;
/** Six sources with five redirects each stay under 50 subrequests. The cost is in list entries. */
const LIGHT_RUN = { sources: 6, cost: 600 };

export function statusOf(slot: Slot<unknown>): SourceStatus {
  const { id, source, copy, check } = slot;
  const { digest: _, ...stored } = check ?? {};
  const status: SourceStatus = { id, kind: source.kind, url: source.url, ...stored };
  if (copy === undefined || copy.fetchedAt < (check?.fetchedAt ?? 0)) return status;
  const { dropped: _dropped, held: _held, ...rest } = status;
  const error = slot.triedAt > (check?.checkedAt ?? 0) ? slot.error : check?.error;
  return { ...rest, ...source.summarize(copy.data), fetchedAt: copy.fetchedAt || undefined, error };
}

function lightShare(due: Slot<unknown>[], lastRun: number | undefined, now: number): Slot<unknown>[] {
  // A run that is killed for its CPU time records nothing, and would be repeated for ever. So each run that has gone
  // missing since the last one moves the start along.
  const start = Math.max(0, Math.round((now - (lastRun ?? now)) / RUN_EVERY) - 1) % due.length;
  const share: Slot<unknown>[] = [];
  let total = 0;
  for (const slot of due.slice(start)) {
    const cost = slot.source.kind === "list" ? Math.max(slot.source.cost, slot.check?.size ?? 0) : slot.source.cost;
    if (share.length > 0 && total + cost > LIGHT_RUN.cost) continue;
    total += cost;
    if (share.push(slot) === LIGHT_RUN.sources) break;
  }
  return share;
}

async function refreshOne(slot: Slot<unknown>): Promise<{ check: Check; changed: boolean }> {
  let storeError: string | undefined;
  const noteError = (error: unknown): void => {
    storeError = `${NOT_STORED}: ${messageOf(error)}`;
  };
  await slot.load().catch(noteError);
  const before = slot.stored?.digest;
  await slot.recheck();
  if (storeError === undefined && slot.error === undefined) await slot.store().catch(noteError);
  return { check: slot.toCheck(slot.triedAt, slot.error ?? storeError), changed: slot.stored?.digest !== before };
}

/** Checks each source that is due, on its own, and records the results. Never rejects. */
export async function refreshDue(
  allSlots: () => Slot<unknown>[],
  outside: Outside,
  options: RefreshOptions,
): Promise<SourceReport[]> {
  const { checks, warn } = outside;
  const now = outside.now();
  // The store's own failures are reported where they happen.
  await checks.read(now).catch(() => undefined);
  const checkedAt = ({ check }: Slot<unknown>): number => Math.max(0, believable(check?.checkedAt ?? 0, now));
  const isDue = (slot: Slot<unknown>): boolean =>
    slot.check === undefined ||
    Math.abs(now - checkedAt(slot)) >= (slot.check.error === undefined ? RECHECK_AFTER : RETRY_AFTER);
  const due = allSlots()
    .filter((slot) => (options.only?.includes(slot.id) ?? true) && (options.force || isDue(slot)))
    .sort((a, b) => checkedAt(a) - checkedAt(b));
  const chosen = options.light && due.length > 0 ? lightShare(due, checks.savedAt, now) : due;
  if (chosen.length === 0) return [];

  const results = await Promise.all(chosen.map(async (slot) => ({ slot, ...(await refreshOne(slot)) })));
  await checks.save(new Map(results.map(({ slot, check }) => [slot.id, check])), outside.now()).catch(() => undefined);

  const failed = results
    .filter(({ slot }) => slot.error !== undefined)
    .map(({ slot }) => `${slot.source.url} (${slot.error})`);
  if (failed.length > 0) {
    const more = failed.length > 3 ? ` and ${failed.length - 3} more` : "";
    warn(
      "refresh",
      `could not fetch ${failed.slice(0, 3).join(", ")}${more}. The last good copies stay in force; "crawlvet status" lists them.`,
    );
  }
  return results.map(({ slot, check: { error }, changed }) => {
    const status = { ...statusOf(slot), error };
    return { ...status, outcome: error ? "failed" : status.held ? "held" : changed ? "updated" : "unchanged" };
  });
}
