/** Servers cap a request's headers far below this. */
export const MAX_LINE_BYTES = 65_536;

const LF = 10;
const CR = 13;

/** `line` is only the start of one that is not `whole`. */
export type OnLine = (line: string, whole: boolean) => void;

/**
 * Cuts bytes into lines. `node:readline` would hold a line of any length, and its lines are slices that keep their
 * whole chunk alive for as long as a path or an address from them is remembered.
 */
export class LineSplitter {
  readonly #onLine: OnLine;
  readonly #begun = Buffer.alloc(MAX_LINE_BYTES);
  /** The length so far of the line that `#begun` holds the start of. */
  #length = 0;
  #afterCr = false;

  constructor(onLine: OnLine) {
    this.#onLine = onLine;
  }

  write(chunk: Buffer): void {
    let start = this.#afterCr && chunk[0] === LF ? 1 : 0;
    let lf = chunk.indexOf(LF, start);
    let cr = chunk.indexOf(CR, start);
    while (lf !== -1 || cr !== -1) {
      const end = cr === -1 || (lf !== -1 && lf < cr) ? lf : cr;
      if (this.#length === 0 && end - start <= MAX_LINE_BYTES) this.#onLine(chunk.toString("utf8", start, end), true);
      else this.#keep(chunk.subarray(start, end)).#release();
      start = end === cr && lf === cr + 1 ? end + 2 : end + 1;
      if (lf !== -1 && lf < start) lf = chunk.indexOf(LF, start);
      if (cr !== -1 && cr < start) cr = chunk.indexOf(CR, start);
    }
    this.#keep(chunk.subarray(start));
    this.#afterCr = chunk.at(-1) === CR;
  }

  end(): void {
    if (this.#length > 0) this.#release();
  }

  #keep(bytes: Buffer): this {
    if (this.#length < MAX_LINE_BYTES) bytes.copy(this.#begun, this.#length);
    this.#length += bytes.length;
    return this;
  }

  #release(): void {
    const length = this.#length;
    this.#length = 0;
    this.#onLine(this.#begun.toString("utf8", 0, Math.min(length, MAX_LINE_BYTES)), length <= MAX_LINE_BYTES);
  }
}
