import type { Io } from "./io.ts";

const EVERY_MS = 200;
const CLEAR_LINE = "\r\x1b[K";

/** One line on a terminal, written over as work goes on. Anywhere else it shows nothing. */
export function progressOn({ stderr, env, now }: Io): { show(text: () => string): void; clear(): void } {
  const wanted = stderr.isTTY === true && env.TERM !== "dumb";
  let shownAt: number | undefined;
  return {
    show(text) {
      if (!wanted || (shownAt !== undefined && now() - shownAt < EVERY_MS)) return;
      shownAt = now();
      stderr.write(CLEAR_LINE + text());
    },
    clear() {
      if (shownAt !== undefined) stderr.write(CLEAR_LINE);
      shownAt = undefined;
    },
  };
}
