import { type Address, type AddressKey, parseAddress } from "./address.ts";

/** One CIDR block. */
export interface Block {
  first: AddressKey;
  last: AddressKey;
  text: string;
  prefixLength: number;
  address: Address;
}

/** Disjoint blocks in order, as parallel arrays. */
interface Intervals<Key> {
  first: Key[];
  last: Key[];
  text: string[];
}

/** Plain data, stored as it is searched. */
export interface Ranges {
  v4: Intervals<number>;
  v6: Intervals<string>;
}

/** Reads `192.0.2.0/24`, `2001:db8::/32` or a bare address. Undefined for anything else. */
export function parseBlock(text: string): Block | undefined {
  const slash = text.indexOf("/");
  const address = parseAddress(slash === -1 ? text : text.slice(0, slash));
  if (address === undefined) return undefined;
  const { key } = address;
  const bits = typeof key === "number" ? 32 : 128;
  const prefixLength = slash === -1 ? bits : Number(text.slice(slash + 1) || Number.NaN);
  if (!(Number.isInteger(prefixLength) && prefixLength >= 0 && prefixLength <= bits)) return undefined;
  if (typeof key === "number") {
    const size = 2 ** (32 - prefixLength);
    const first = key - (key % size);
    return { first, last: first + size - 1, text, prefixLength, address };
  }
  // Whole groups before the boundary, the group that it falls in, and the groups after it.
  const whole = prefixLength >> 4;
  const hostBits = 0xffff >> (prefixLength & 15);
  const edge = (group: number, fill: string): string =>
    (key.slice(0, whole) + String.fromCharCode(group)).padEnd(8, fill).slice(0, 8);
  const group = key.charCodeAt(whole);
  return { first: edge(group & ~hostBits, "\0"), last: edge(group | hostBits, "\uffff"), text, prefixLength, address };
}

function toIntervals<Key extends AddressKey>(blocks: Block[]): Intervals<Key> {
  blocks.sort((a, b) => (a.first < b.first ? -1 : a.first > b.first ? 1 : a.prefixLength - b.prefixLength));
  const intervals: Intervals<Key> = { first: [], last: [], text: [] };
  let reach: AddressKey | undefined;
  for (const { first, last, text } of blocks) {
    // Two CIDR blocks are either apart or one inside the other.
    if (reach !== undefined && last <= reach) continue;
    reach = last;
    intervals.first.push(first as Key);
    intervals.last.push(last as Key);
    intervals.text.push(text);
  }
  return intervals;
}

export function toRanges(blocks: readonly Block[]): Ranges {
  return {
    v4: toIntervals(blocks.filter(({ first }) => typeof first === "number")),
    v6: toIntervals(blocks.filter(({ first }) => typeof first === "string")),
  };
}

/** For blocks that are known to be well formed. */
export const rangesOf = (blocks: readonly string[]): Ranges =>
  toRanges(blocks.flatMap((text) => parseBlock(text) ?? []));

function search<Key extends AddressKey>({ first, last, text }: Intervals<Key>, key: Key): string | undefined {
  let low = 0;
  let high = first.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((first[middle] as Key) <= key) low = middle + 1;
    else high = middle;
  }
  return low > 0 && key <= (last[low - 1] as Key) ? text[low - 1] : undefined;
}

/** The block that holds an address, as its list wrote it. */
export function findRange(ranges: Ranges, key: AddressKey): string | undefined {
  return typeof key === "number" ? search(ranges.v4, key) : search(ranges.v6, key);
}
