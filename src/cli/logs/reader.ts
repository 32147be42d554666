import { nameOf, openFile } from "../files.ts";
import type { Io } from "../io.ts";
import { readBytes } from "./bytes.ts";
import type { Entry, Format, Hit } from "./entry.ts";
import { LineSplitter } from "./lines.ts";
import { RecordReader } from "./records.ts";

const MAX_EXAMPLES = 5;
const EXAMPLE_LENGTH = 120;

/** What became of the lines. */
export interface Intake {
  lines: number;
  requests: Partial<Record<Format, number>>;
  /** Well-formed records that hold no request. */
  withoutRequest: number;
  unreadable: number;
  examples: { file: string; line: number; why: string; text: string }[];
  /** Gzip files that broke off, and the last line that each gave. */
  damaged: { file: string; line: number; why: string }[];
}

/** A query string may hold a token, and a broken line may start in the middle of one. */
const excerptOf = (text: string): string => text.slice(0, EXAMPLE_LENGTH).replace(/(?:\?|[\w%.-]+=)[^\s"]*/g, "");

/** Streams logs to `onHit`, which is also given the length of the line, and keeps account of the rest. */
export class LogReader {
  readonly intake: Intake = { lines: 0, requests: {}, withoutRequest: 0, unreadable: 0, examples: [], damaged: [] };
  readonly #onHit: (hit: Hit, length: number) => void;

  constructor(onHit: (hit: Hit, length: number) => void) {
    this.#onHit = onHit;
  }

  async read(path: string, io: Io, onProgress: (lines: number) => void): Promise<void> {
    const { intake } = this;
    const file = nameOf(path);
    const records = new RecordReader((entry, line, text) => this.#take(entry, file, line, text));
    const splitter = new LineSplitter((line, whole) => records.read(line, whole));
    const damage = await readBytes(openFile(path, io), file, (chunk) => {
      splitter.write(chunk);
      onProgress(intake.lines + records.lines);
    });
    splitter.end();
    records.end();
    intake.lines += records.lines;
    if (damage !== undefined) intake.damaged.push({ file, line: records.lines, why: damage });
  }

  #take(entry: Entry, file: string, line: number, text: string): void {
    const { intake } = this;
    if (typeof entry === "string") {
      if (intake.unreadable++ < MAX_EXAMPLES) intake.examples.push({ file, line, why: entry, text: excerptOf(text) });
    } else if (entry.hits.length === 0) {
      intake.withoutRequest++;
    } else {
      intake.requests[entry.format] = (intake.requests[entry.format] ?? 0) + entry.hits.length;
      for (const hit of entry.hits) this.#onHit(hit, text.length);
    }
  }
}
