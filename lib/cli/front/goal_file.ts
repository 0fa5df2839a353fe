import { createReadStream } from "node:fs";
import { UsageError } from "../../errors.ts";
import { decodeFile, MIB, unreadable, UnreadableError } from "../../text/decode.ts";
import { warn } from "../../text/warnings.ts";

const LONGEST_GOAL = 4 * MIB;

/** The text of a goal file, which may be a pipe, or with `-` of standard input. */
export async function readGoalFile(path: string): Promise<string> {
  const name = path === "-" ? "standard input" : path;
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      if ((size += chunk.length) > LONGEST_GOAL) throw new UnreadableError("is over 4 MiB, the limit for a goal", path);
      chunks.push(chunk);
    }
    return decodeFile(Buffer.concat(chunks), name, warn);
  } catch (error) {
    const { reason } = error instanceof UnreadableError ? error : unreadable(error, path);
    throw new UsageError(`--goal-file: ${name} ${reason}`);
  }
}
