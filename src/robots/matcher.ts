import { normalizePattern } from "./escapes.ts";

/** One Allow or Disallow line. */
export interface Rule {
  allow: boolean;
  /** The pattern as written, as a byte string. */
  value: string;
  line: number;
  /** The line as a verdict quotes it, kept once it has been needed. */
  shown: string | undefined;
}

/** A pattern ready to match, and what a match yields. */
export interface Pattern<T> {
  text: string;
  anchored: boolean;
  /** The longest pattern wins, and then the preferred one. */
  rank: number;
  result: T;
}

export function toPattern<T>(value: string, preferred: boolean, result: T): Pattern<T> {
  const anchored = value.charCodeAt(value.length - 1) === 36;
  const text = normalizePattern(anchored ? value.slice(0, -1) : value);
  return { text, anchored, rank: (text.length + Number(anchored)) * 2 + Number(preferred), result };
}

const STAR = 42;

/**
 * Characters that one lookup may read on behalf of wildcards, a few milliseconds' worth. The largest real files need
 * under a tenth of it for a 16 KB URL. Past it the lookup finds nothing, and so refuses nothing.
 */
const MAX_STEPS = 1_000_000;

/** A radix tree's node. It sorts its patterns into children when first visited, so unvisited rules cost nothing. */
class Node<T> {
  /** The literal text between the parent and this node. */
  label = "";
  prefix: Pattern<T> | undefined = undefined;
  exact: Pattern<T> | undefined = undefined;
  /** By first character. */
  children: Map<number, Node<T>> | undefined = undefined;
  /** What follows a `*` here. */
  star: Node<T> | undefined = undefined;
  /** The lookup that last reached this node through its `*`. */
  visit = 0;
  unsorted: Pattern<T>[] | undefined;
  readonly depth: number;

  constructor(patterns: Pattern<T>[], depth: number) {
    this.unsorted = patterns;
    this.depth = depth;
  }

  /** The root and the nodes behind a `*` have no label; the others take all the text that their patterns share. */
  sort(patterns: Pattern<T>[], labelled: boolean): void {
    const depth = labelled ? sharedLength(patterns, this.depth) : this.depth;
    this.label = patterns[0]?.text.slice(this.depth, depth) ?? "";
    this.unsorted = undefined;
    let child: Node<T> | undefined;
    let childCode = -1;
    for (const pattern of patterns) {
      if (pattern.text.length === depth) {
        if (pattern.anchored) this.exact = better(this.exact, pattern);
        else this.prefix = better(this.prefix, pattern);
        continue;
      }
      const code = pattern.text.charCodeAt(depth);
      if (code !== childCode) child = this.#childFor(code, depth);
      childCode = code;
      child?.unsorted?.push(pattern);
    }
  }

  #childFor(code: number, depth: number): Node<T> {
    if (code === STAR) {
      this.star ??= new Node([], depth + 1);
      return this.star;
    }
    this.children ??= new Map();
    const child = this.children.get(code) ?? new Node<T>([], depth);
    this.children.set(code, child);
    return child;
  }
}

function sharedLength<T>(patterns: Pattern<T>[], from: number): number {
  const first = patterns[0]?.text ?? "";
  const star = first.indexOf("*", from);
  let end = star === -1 ? first.length : star;
  for (let index = patterns.length - 1; index > 0 && end > from + 1; index--) {
    const text = (patterns[index] as Pattern<T>).text;
    let at = from + 1;
    while (at < end && at < text.length && text.charCodeAt(at) === first.charCodeAt(at)) at++;
    end = at;
  }
  return end;
}

function better<T>(best: Pattern<T> | undefined, other: Pattern<T>): Pattern<T> {
  return best === undefined || other.rank > best.rank ? other : best;
}

/**
 * Finds the longest matching pattern, reading the path and not the rules. The text between two wildcards is best
 * matched as early as it can be, so each `*` in the tree is tried from one position only and nothing backtracks.
 */
export class Matcher<T> {
  readonly #root: Node<T>;
  #best: Pattern<T> | undefined = undefined;
  #lookup = 0;
  #steps = 0;
  /** The wildcards reached and not yet tried, and where in the path each was reached. */
  readonly #stars: Node<T>[] = [];
  readonly #positions: number[] = [];

  constructor(patterns: Pattern<T>[]) {
    this.#root = new Node(patterns, 0);
    this.#root.sort(patterns, false);
  }

  /** Takes a path from `normalizePath`. */
  find(path: string): T | undefined {
    this.#best = undefined;
    this.#lookup++;
    this.#steps = 0;
    this.#descend(this.#root, path, 0);
    for (let star = this.#stars.pop(); star !== undefined; star = this.#stars.pop()) {
      const from = this.#positions.pop() as number;
      if (this.#steps <= MAX_STEPS) this.#float(star, path, from);
    }
    return this.#steps > MAX_STEPS ? undefined : (this.#best as Pattern<T> | undefined)?.result;
  }

  /** Follows literal text from a node whose label starts at `from`. */
  #descend(start: Node<T>, path: string, from: number): void {
    let node: Node<T> | undefined = start;
    let at = from;
    while (node !== undefined) {
      if (node.unsorted !== undefined) node.sort(node.unsorted, true);
      const { label } = node;
      if (at + label.length > path.length) return;
      // The first character chose this node.
      let same = 1;
      while (same < label.length && label.charCodeAt(same) === path.charCodeAt(at + same)) same++;
      this.#steps += same + 2;
      if (same < label.length) return;
      at += label.length;
      if (node.prefix !== undefined) this.#best = better(this.#best, node.prefix);
      if (node.star !== undefined) this.#reach(node.star, at);
      if (at === path.length) {
        if (node.exact !== undefined) this.#best = better(this.#best, node.exact);
        return;
      }
      node = node.children?.get(path.charCodeAt(at));
    }
  }

  #reach(star: Node<T>, at: number): void {
    if (star.visit === this.#lookup) return;
    star.visit = this.#lookup;
    this.#stars.push(star);
    this.#positions.push(at);
  }

  /** Tries what follows a `*` at every position from `from` on. */
  #float(star: Node<T>, path: string, from: number): void {
    if (star.unsorted !== undefined) star.sort(star.unsorted, false);
    if (star.prefix !== undefined) this.#best = better(this.#best, star.prefix);
    if (star.exact !== undefined) this.#best = better(this.#best, star.exact);
    if (star.star !== undefined) this.#reach(star.star, from);
    const { children } = star;
    if (children === undefined) return;
    this.#steps += path.length - from;
    for (let at = from; at < path.length && this.#steps <= MAX_STEPS; at++) {
      const child = children.get(path.charCodeAt(at));
      if (child !== undefined) this.#descend(child, path, at);
    }
  }
}
