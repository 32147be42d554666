import type { Entry } from "./entry.ts";
import { BAD_TIME, readTime, tickOf } from "./times.ts";

/** The combined format of nginx and Apache, with or without a virtual host before it and further fields after it. */

const QUOTED = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"`;
/** The identd field has no dot or colon, which tells it from an address that follows a virtual host. */
const LINE = new RegExp(
  String.raw`^(?:([^ ,]+) )??((?:[^ ,]+, ?){0,20})([^ ,]+) [^ .:]+ [^ ].{0,255}? \[([^\]]{10,40})\] ${QUOTED} (?:\d{3}|-) (?:\d+|-)(?:$| ${QUOTED} ${QUOTED})`,
);
const CLIENT = /[.:]|^(?:-|localhost)$/;
const REQUEST = /^([A-Z][A-Z-]*) +([^ ].*?)(?: HTTP\/[\d.]+)?$/s;
/** nginx's packaged `main` format adds X-Forwarded-For as the next field. */
const FORWARDED_FOR = /^ "([\da-f.:, ]+)"/i;
const CONTROLS: Record<string, string> = { b: "\b", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Both servers write an awkward byte as `\xHH`. Apache also has `\"`, `\\` and the C escapes. */
function unescaped(field: string, byte: (hex: string) => string): string {
  if (!field.includes("\\")) return field;
  return field.replace(/\\(?:x([\da-f]{2})|(.))/gi, (_, hex: string | undefined, other: string) =>
    hex === undefined ? (CONTROLS[other] ?? other) : byte(hex),
  );
}

const inHeader = (hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));
const inTarget = (hex: string): string => (hex < "80" ? inHeader(hex) : `%${hex.toUpperCase()}`);

/** Undefined where the line is not of this format at all. */
export function readCombined(line: string): Entry | undefined {
  const fields = LINE.exec(line);
  if (fields === null) return undefined;
  const [whole, host, earlierHops, ip = "", when, request = "", , userAgent] = fields;
  if (!CLIENT.test(ip)) return undefined;
  if (userAgent === undefined)
    return "it is in the common log format, which has no User-Agent. Have the server log in the combined format";
  const time = readTime(when);
  if (time === undefined) return BAD_TIME;
  // A connection that timed out or spoke TLS to the wrong port is logged too, and never reaches an app.
  const [, method, target] = REQUEST.exec(request) ?? [];
  if (method === undefined || target === undefined) return { format: "combined", hits: [] };
  const hit = {
    time,
    tick: tickOf(time),
    host,
    method,
    target: unescaped(target.trimEnd(), inTarget),
    userAgent: userAgent === "-" ? "" : unescaped(userAgent, inHeader),
    ip,
    forwardedFor: earlierHops ? earlierHops.replace(/, ?$/, "") : FORWARDED_FOR.exec(line.slice(whole.length))?.[1],
  };
  return { format: "combined", hits: [hit] };
}
