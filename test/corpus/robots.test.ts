import { expect, test } from "vitest";
import { compileRobots } from "../../src/robots/policy.ts";
import { sharedBytes, sharedJson, sharedLines } from "./shared.ts";

const DEPARTURES = [
  "unreserved-escape",
  "url-not-normalised",
  "escaped-special",
  "robots-txt",
  "digit-token",
  "size-limit",
];
const keyOf = ({ id, file, agent, path }) => id ?? JSON.stringify([file, agent, path]);
const flipped = new Set(
  sharedLines("robots/reading-differences.jsonl")
    .filter((row) => row.flipped_by.some((tag) => DEPARTURES.includes(tag)))
    .map(keyOf),
);
// The differences file flips one tag at a time. Two departures meet where a digit token asks for /robots.txt, and where
// an escape hides a rule that lies past the size limit.
const PAST_THE_LIMIT = keyOf({ file: "docs.oracle.com.txt", agent: "ExampleBot", path: "/%68tml/B25853_05/" });
const expected = (row) =>
  row.path === "/robots.txt" || keyOf(row) === PAST_THE_LIMIT || row.allowed !== flipped.has(keyOf(row));

test("Google's specification cases", () => {
  const cases = sharedJson("robots/spec-cases.json");
  const wrong = cases.filter((row) => {
    const path = row.url.replace(/^[a-z]+:\/\/[^/?]*/i, "").replace(/#.*/, "");
    return compileRobots(Buffer.from(row.robots_base64, "base64")).check(row.agent, path).allowed !== expected(row);
  });
  expect(cases).toHaveLength(261);
  expect(wrong).toEqual([]);
});

test("real files", () => {
  const cases = sharedLines("robots/real-cases.jsonl");
  const files = new Set(cases.map(({ file }) => file));
  const policies = new Map([...files].map((file) => [file, compileRobots(sharedBytes(`robots/real/${file}`))]));
  expect(cases).toHaveLength(7600);
  expect(cases.filter((row) => policies.get(row.file).check(row.agent, row.path).allowed !== expected(row))).toEqual(
    [],
  );
});
