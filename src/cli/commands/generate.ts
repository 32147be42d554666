import { generateRobots } from "../../robots/generate.ts";
import { nameOf, readRobots } from "../files.ts";
import { EXIT, Failure, type Io, type Result } from "../io.ts";

export interface GenerateFlags {
  block: string[];
  from?: string;
  contentSignals?: boolean;
}

export async function generate({ block, from, contentSignals }: GenerateFlags, io: Io): Promise<Result> {
  if (block.length === 0) throw new Failure("--block: name a purpose or an agent, such as training.");
  const existing = from === undefined ? undefined : await readRobots(from, io);
  if (from !== undefined && existing?.length === 0)
    throw new Failure(
      `${nameOf(from)} is empty. A shell empties the file after ">" before it can be read: write to another file. With no rules to keep, leave out --from.`,
    );
  let robots: string;
  try {
    robots = generateRobots({ block, from: existing, contentSignals });
  } catch (error) {
    // These start with the name of the option, which is also the flag's.
    throw error instanceof TypeError && /^(?:block|from): /.test(error.message)
      ? new Failure(`--${error.message}`)
      : error;
  }
  // A file must get the bytes as they are, and a terminal must not.
  const text = io.stdout.isTTY ? robots.trimEnd().split(/\r\n?|\n/) : Buffer.from(robots);
  return { code: EXIT.fine, json: { robots }, text };
}
