import { readCombined } from "./combined.ts";
import type { Entry } from "./entry.ts";
import { EVENT_START, readJson } from "./json.ts";
import { MAX_LINE_BYTES } from "./lines.ts";

const TOO_LONG = `it is longer than ${MAX_LINE_BYTES / 1024} KiB`;
const JSON_ARRAY = /^\[\s*(?:$|\{)/;

/** `text` is what the entry was read from, which starts on `line`. */
export type OnEntry = (entry: Entry, line: number, text: string) => void;

function readRecord(text: string): Entry {
  if (text.startsWith("{")) return readJson(text);
  // The combined format comes first, so that no User-Agent can pass for an event.
  const combined = readCombined(text);
  if (combined !== undefined) return combined;
  // journald, Docker and process managers put a time or a name before what an app prints.
  const event = text.indexOf(EVENT_START);
  if (event !== -1 && !text.slice(0, event).includes('"')) return readJson(text.slice(event));
  if (JSON_ARRAY.test(text)) return "it starts a JSON array. Give one object to a line, as jq -c '.[]' does";
  return "it is neither in the combined log format nor JSON";
}

/** Reads one file's lines, each in whichever format it has. Indented JSON, as wrangler prints, is joined up first. */
export class RecordReader {
  lines = 0;
  readonly #onEntry: OnEntry;
  #open: { line: number; text: string } | undefined;

  constructor(onEntry: OnEntry) {
    this.#onEntry = onEntry;
  }

  read(line: string, whole: boolean): void {
    this.lines++;
    // This takes off a byte order mark too, also where files were joined.
    const text = line.trim();
    if (text === "") return;
    const open = this.#open;
    if (open !== undefined) {
      const inside = /^\s/.test(line);
      if ((inside || text === "}") && open.text.length <= MAX_LINE_BYTES) open.text += text;
      if (inside) return;
      this.end();
      if (text === "}") return;
    }
    if (text === "{") this.#open = { line: this.lines, text };
    else this.#onEntry(whole || JSON_ARRAY.test(text) ? readRecord(text) : TOO_LONG, this.lines, text);
  }

  end(): void {
    if (this.#open === undefined) return;
    const { line, text } = this.#open;
    this.#open = undefined;
    this.#onEntry(text.length > MAX_LINE_BYTES ? TOO_LONG : readJson(text), line, text);
  }
}
