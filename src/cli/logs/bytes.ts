import { type Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { isUtf16 } from "../../robots/bytes.ts";
import { cannot } from "../files.ts";
import { Failure } from "../io.ts";

const HEAD_BYTES = 4;
const GZIP = "\x1f\x8b";
const OTHER_PACKERS = { zstd: "\x28\xb5\x2f\xfd", xz: "\xfd7zX", bzip2: "BZh", zip: "PK\x03\x04" };

/** The first few bytes, and then the stream again from its start. */
async function peek(source: Readable): Promise<{ head: string; chunks: AsyncIterable<Buffer> }> {
  const rest: AsyncIterableIterator<Buffer> = source[Symbol.asyncIterator]();
  let first = Buffer.alloc(0);
  while (first.length < HEAD_BYTES) {
    const { done, value } = await rest.next();
    if (done) break;
    first = Buffer.concat([first, value]);
  }
  async function* chunks(): AsyncIterable<Buffer> {
    yield first;
    yield* rest;
  }
  return { head: first.toString("latin1", 0, HEAD_BYTES), chunks: chunks() };
}

function checkIsText(head: string, name: string): void {
  if (isUtf16(head))
    throw new Failure(`${name} is UTF-16, as PowerShell's ">" writes. Convert it: iconv -f UTF-16 -t UTF-8.`);
  const [packer] = Object.entries(OTHER_PACKERS).find(([, mark]) => head.startsWith(mark)) ?? [];
  if (packer !== undefined)
    throw new Failure(`${name} is packed with ${packer}, and only gzip is read. Unpack it into standard input.`);
}

/** Hands over a log's bytes, unpacked if they are gzip. Gives what was wrong with a gzip that broke off. */
export async function readBytes(
  source: Readable,
  name: string,
  onChunk: (chunk: Buffer) => void,
): Promise<string | undefined> {
  let checked = false;
  // `pipeline` would give it mixed up with the errors of the streams that it then stops.
  let thrown: Error | undefined;
  // In object mode it never asks gunzip to wait, so no output is in a buffer when an error throws that away.
  const sink = new Writable({
    objectMode: true,
    write(chunk: Buffer, _, done) {
      try {
        if (!checked) checkIsText(chunk.toString("latin1", 0, HEAD_BYTES), name);
        checked = true;
        onChunk(chunk);
      } catch (error) {
        thrown = error as Error;
      }
      done(thrown);
    },
  });
  try {
    const { head, chunks } = await peek(source);
    await (head.startsWith(GZIP)
      ? pipeline(chunks, createGunzip({ chunkSize: 65_536 }), sink)
      : pipeline(chunks, sink));
    return undefined;
  } catch (error) {
    if (thrown !== undefined) throw thrown;
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (code?.startsWith("Z_")) return code === "Z_BUF_ERROR" ? "is cut short" : `is damaged (${message})`;
    throw syscall === undefined ? error : cannot(`read ${name}`, error);
  }
}
