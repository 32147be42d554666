import { namesSender } from "./words.ts";

/**
 * A client outside the catalogue that is plainly not a person's browser, so that robots.txt may name it. Telling the
 * two apart never depends on the file: no line in it can catch a browser, and no browser waits for it to load.
 */
export interface Stranger {
  /** `"bot"` calls itself one; `"program"` gives only a name or a contact; `"library"` is a generic HTTP client. */
  kind: "bot" | "program" | "library";
  /** The names that it gives itself, the most telling first. */
  names: string[];
}

/** A browser-shaped header without one of these is taken for a browser. */
export const STRANGER_MARKS = ["bot", "spider", "crawl", "scrap", "compatible", "http"];

const MAX_NAMES = 8;

const LIBRARY =
  /^(?:curl|libcurl|pycurl|wget|python[\w-]*|urllib\d?|aiohttp|httpx|requests|java|jakarta|apache-[\w-]+|ahc|jersey|jetty|reactornetty|vert|ktor[\w-]*|node|node-[\w-]+|undici|axios|got|needle|superagent|deno|bun|ruby|faraday|excon|typhoeus|rest-?client|restsharp|php|guzzle\w*|symfony|perl|libwww[\w-]*|lwp[\w-]*|dart|reqwest|hyper|hackney|mint|finch|go|go-[\w-]+|grpc[\w-]*|postmanruntime|insomnia|kube-probe|elb-healthchecker|googlehc|crawlvet|[\w-]*http[\w-]*)(?![\w-])/i;
const BROWSER_WORD =
  /^(?:mozilla|compatible|applewebkit|webkit|khtml|gecko|trident|presto|chrome|chromium|headlesschrome|crios|safari|firefox|fxios|edge?|opera|opr|msie|iemobile|version|mobile|build|android|linux|x11|ubuntu|windows|win32|win64|wow64|macintosh|mac|intel|iphone|ipad|ios|cpu|darwin|cfnetwork|dalvik|electron|code|cursor|lynx|links|elinks|w3m|dillo|netsurf|mosaic|netscape|konqueror|duckduckgo|brave|vivaldi|instapaper|like|rv|wv|u|en|en-us|[\w-]*browser?)$/i;
const BARE_NAME = /^[a-z][\w-]*(?:[/ ]v?\d+(?:\.\d+){0,3}[a-z]?)?$/i;
const BOT_WORD = /spider|crawl|scrap(?:er|y|ing)|(?<!cu)bots?(?![a-z])/i;
const DOTTED_NAME = /^(?!www\.)[a-z][\w-]*\.[\w.-]*(?:bot\b|\/\d)/i;
const GENERIC_WORD = /^(?:spider|crawler|scraper|bot|robot|web)$/i;
/** `(compatible; Name/1.0)` with nothing else in the brackets: rare browsers that say "compatible" add their platform. */
const COMPATIBLE_ALONE = /compatible; *[\w.-]+\/[\w.]+(?:\)|$)/i;
const COMPATIBLE_OTHER = /compatible[;,] *(?! |ms ?ie|konqueror)./i;
const CONTACT = /https?:\/\/|\+[\w.-]+@[\w-]+\.[a-z]/i;
/** A phone's model or an app's name may hold any word (POWER BOT, Scrapbook), and old toolbars added their own URLs. */
const DEVICE = /android|iphone|ipad|cfnetwork|dalvik|roku|compatible; ms ?ie|browser/i;
const VERSIONED_BOT = /(?:(?<!cu)bot|spider|crawler)\/v?\d|[a-z]spider/i;
const APP = /cfnetwork|dalvik/i;
/** Apple's Messages fetches link previews from the person's own device, under these names. */
const IMESSAGE = /facebot twitterbot/i;
/** One test in place of several for the browsers that the sieve stops, such as those that say "compatible; MSIE". */
const ANY_SIGN = /bot|spider|crawl|scrap|http|compatible(?!; MSIE)/i;

function kindOf(header: string, marked: boolean): "bot" | "program" | undefined {
  if (!marked || !ANY_SIGN.test(header)) return BARE_NAME.test(header) ? "program" : undefined;
  if (IMESSAGE.test(header) || APP.test(header)) return undefined;
  const contact = CONTACT.test(header);
  if (COMPATIBLE_OTHER.test(header) && (contact || COMPATIBLE_ALONE.test(header) || BOT_WORD.test(header)))
    return "bot";
  if (DEVICE.test(header)) return VERSIONED_BOT.test(header) || (contact && BOT_WORD.test(header)) ? "bot" : undefined;
  if (BOT_WORD.test(header)) return "bot";
  return contact || BARE_NAME.test(header) ? "program" : undefined;
}

/** Products, the first word of each clause and bot-like words, less what browsers say of themselves. */
function namesIn(header: string): string[] {
  const telling: string[] = [];
  const others: string[] = [];
  for (const { 0: word, index: start } of header.matchAll(/(?<![\w./-])\w[\w-]*/g)) {
    const end = start + word.length;
    const opensClause = /(?:^|[;,()] *)$/.test(header.slice(Math.max(0, start - 4), start));
    const botLike = BOT_WORD.test(word);
    // `User-agent: archive.org_bot` names `archive`.
    const dotted = opensClause && DOTTED_NAME.test(header.slice(start, start + 64));
    const product = header[end] === "/" || /^; *\+?http/.test(header.slice(end, end + 8));
    if (!(opensClause || botLike || product) || (GENERIC_WORD.test(word) && !opensClause)) continue;
    if (/^\d+$/.test(word) && header[end] !== "/") continue;
    if (BROWSER_WORD.test(word) || LIBRARY.test(word) || !(start === 0 || dotted || namesSender(header, start, end)))
      continue;
    if ((botLike ? telling : others).push(word) === MAX_NAMES) break;
  }
  return [...telling, ...others];
}

/** `marked` says whether the header may hold one of `STRANGER_MARKS`. */
export function describeStranger(header: string, marked: boolean, libraries: boolean): Stranger | undefined {
  if (!marked && header.startsWith("Mozilla")) return undefined;
  const kind = kindOf(header, marked);
  const library = (kind !== undefined || libraries) && kind !== "bot" ? LIBRARY.exec(header)?.[0] : undefined;
  if (library !== undefined)
    return libraries && !header.includes("AppleWebKit") ? { kind: "library", names: [library] } : undefined;
  if (kind === undefined) return undefined;
  const names = namesIn(header);
  return names.length > 0 ? { kind, names } : undefined;
}
