import { Matcher, toPattern } from "./matcher.ts";

/**
 * What a site says may be done with a page once it is fetched. It never changes whether the page may be fetched.
 * A key that is absent states nothing.
 */
export interface ContentUse {
  /** From `Content-Signal`: `search`, `ai-input` and `ai-train`, each `"yes"` or `"no"`, and `use`. */
  signal?: Record<string, string>;
  /** From `Content-Usage`: `search`, `train-ai` and `ai-use`, each `"y"` or `"n"`. */
  usage?: Record<string, string>;
}

export interface UseLine {
  field: keyof ContentUse;
  /** Empty where the line covers the whole site. */
  path: string;
  values: Record<string, string>;
  /** The items that state nothing: unknown keys, bad values and bad syntax. */
  ignored: string[];
  line: number;
}

const YES_NO = ["yes", "no"];
const Y_N = ["y", "n"];
export const USE_VOCABULARY: Record<keyof ContentUse, ReadonlyMap<string, readonly string[]>> = {
  signal: new Map([
    ["search", YES_NO],
    ["ai-input", YES_NO],
    ["ai-train", YES_NO],
    ["use", ["immediate", "reference", "full"]],
  ]),
  usage: new Map([
    ["search", Y_N],
    ["train-ai", Y_N],
    ["ai-use", Y_N],
  ]),
};

/** Content-Usage is a structured-field dictionary: one malformed member makes the whole line say nothing. */
const DICTIONARY_MEMBER = /^[a-z*][a-z0-9_.*-]*(?:=[^\s=;]+)?(?:;.*)?$/;

export function parseUseLine(field: keyof ContentUse, value: string, line: number): UseLine {
  const path = /^\/[^ \t]*/.exec(value)?.[0] ?? "";
  const items = value
    .slice(path.length)
    .split(",")
    .map((item) => item.trim());
  if (field === "usage" && !items.every((item) => DICTIONARY_MEMBER.test(item))) {
    return { field, path, values: {}, ignored: items, line };
  }
  const values: Record<string, string> = {};
  const ignored: string[] = [];
  for (const item of items) {
    const pair = field === "signal" ? item.toLowerCase() : (item.split(";")[0] ?? "");
    const [key = "", stated = ""] = pair.split("=").map((part) => part.trim());
    delete values[key];
    if (USE_VOCABULARY[field].get(key)?.includes(stated)) values[key] = stated;
    else ignored.push(item);
  }
  return { field, path, values, ignored, line };
}

/** The longest matching path speaks. Between lines with one path, a no wins. */
function indexField(lines: readonly UseLine[], field: keyof ContentUse): Matcher<Record<string, string>> {
  const byPath = new Map<string, Record<string, string>>();
  for (const { path, values } of lines.filter((line) => line.field === field)) {
    const merged = byPath.get(path) ?? {};
    for (const [key, value] of Object.entries(values)) if (!merged[key]?.startsWith("n")) merged[key] = value;
    byPath.set(path, merged);
  }
  return new Matcher([...byPath].map(([path, values]) => toPattern(path, false, Object.freeze(values))));
}

export function indexUse(lines: readonly UseLine[]): (path: string) => ContentUse | undefined {
  const signals = indexField(lines, "signal");
  const usages = indexField(lines, "usage");
  return (path) => {
    const signal = signals.find(path);
    const usage = usages.find(path);
    return signal && usage ? { signal, usage } : signal ? { signal } : usage && { usage };
  };
}
