import { isHtml, isUtf16, MAX_ROBOTS_BYTES } from "../bytes.ts";
import type { Policy } from "../policy.ts";
import type { Findings } from "./finding.ts";
import { splitLines, statementsOf } from "./subject.ts";

/** Faults of the file as a whole: its encoding, its type and its size. */
export function checkFile(file: string, policy: Policy, findings: Findings): void {
  if (isUtf16(file)) {
    findings.add(
      "utf-16",
      undefined,
      "The file is UTF-16. Crawlers find no rules in it, so everything is allowed.",
      "Save it as UTF-8.",
    );
  } else if (isHtml(file)) {
    findings.add(
      "html",
      undefined,
      `The file starts as an HTML page. Crawlers ${policy.groups.length > 0 ? "read only the lines that happen to be rules" : "find no rules in it"}, and crawlvet counts such a reply as a failed fetch.`,
      "Serve plain text at /robots.txt, ahead of any catch-all route, template or error page.",
    );
  } else {
    checkSize(file, findings);
    if (policy.groups.length > 0) return;
    findings.add(
      "no-rules",
      undefined,
      "The file has no User-agent line, so everything is allowed.",
      "If that is not what you want, start from: crawlvet generate --block training",
    );
  }
}

function checkSize(file: string, findings: Findings): void {
  if (file.length <= MAX_ROBOTS_BYTES) return;
  const cut = Math.max(file.lastIndexOf("\n", MAX_ROBOTS_BYTES), file.lastIndexOf("\r", MAX_ROBOTS_BYTES)) + 1;
  const [first] = statementsOf(file.slice(cut, cut + MAX_ROBOTS_BYTES));
  if (first === undefined) return;
  const splitsCrlf = file.startsWith("\r\n", cut - 1) && cut > 0;
  const line = splitLines(file.slice(0, cut)).length + first.line - 1 - Number(splitsCrlf);
  findings.add(
    "too-large",
    line,
    "Crawlers, and crawlvet, read only the first 500 KiB. This line and all after it are ignored.",
    "Replace lists of single pages with a common prefix or a * pattern, and put the groups that matter most first.",
  );
}
