import { toText } from "../bytes.ts";
import { type ContentUse, parseUseLine, USE_VOCABULARY } from "../content-use.ts";
import { type Findings, legible, listed, quoted } from "./finding.ts";
import type { Subject } from "./subject.ts";

export const USE_KEYS: Record<keyof ContentUse, string> = { signal: "Content-Signal", usage: "Content-Usage" };

export const useField = (key: string): keyof ContentUse | undefined =>
  (["signal", "usage"] as const).find((field) => USE_KEYS[field].toLowerCase() === key.toLowerCase());

/** Content-Signal and Content-Usage lines that state nothing, or not to everybody. */
export function checkContentUse(subject: Subject, findings: Findings): void {
  const firstGroup = subject.policy.groups[0]?.members[0]?.line ?? Infinity;
  for (const { key, value, line } of subject.statements) {
    const field = useField(key);
    if (field === undefined) continue;
    const { ignored, values } = parseUseLine(field, value, line);
    const stated = Object.keys(values).length > 0;
    const faults = ignored.filter((item) => item !== "" || !stated).map((item) => quoted(toText(item)));
    if (line < firstGroup) {
      findings.add(
        "bad-content-use",
        line,
        `${USE_KEYS[field]} belongs to a group, and this line comes before any.`,
        'Move it below "User-agent: *", and repeat it in each named group.',
      );
    } else if (faults.length > 0) {
      const choices = [...USE_VOCABULARY[field]].map(([name, allowed]) => `${name}=${allowed.join("|")}`);
      findings.add(
        "bad-content-use",
        line,
        `${USE_KEYS[field]} has no meaning for ${listed(faults)}${stated ? "" : ", and the line states nothing"}.`,
        `Use a comma-separated list, in lower case, from: ${choices.join(", ")}.`,
      );
    }
  }
  checkInheritance(subject, findings);
}

function checkInheritance({ policy, audience }: Subject, findings: Findings): void {
  const [first] = policy.groups.flatMap(({ use }) => use);
  if (first === undefined) return;
  findings.add(
    "content-use-advisory",
    first.line,
    "Content-Signal and Content-Usage state a preference. They never change who may fetch a page, and nothing at the edge can enforce them.",
    "Disallow the crawlers that you refuse. Limit snippets with the nosnippet or max-snippet robots meta tag.",
  );

  if (!policy.star?.groups.some(({ use }) => use.length > 0)) return;
  const unaware = audience.filter(
    ({ named, kind, reach, binding }) =>
      named && kind !== "control" && reach !== "none" && binding.section?.groups.every(({ use }) => use.length === 0),
  );
  if (unaware.length === 0) return;
  findings.add(
    "content-use-not-inherited",
    unaware[0]?.line,
    `What the * group says about use does not reach ${listed(unaware.map(({ agent }) => legible(agent.token)))}: a named group replaces it.`,
    "Repeat the Content-Signal and Content-Usage lines in each named group.",
  );
}
