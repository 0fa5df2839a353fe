import { createReadStream } from "node:fs";
import { UsageError } from "../errors.ts";
import { decodeFile, MIB, unreadable, UnreadableError } from "../text/decode.ts";
import { warn } from "../text/warnings.ts";

/** The text of the file that `option` names, which may be a pipe, or with `-` of standard input. */
export async function readInput(path: string, option: string, mostMib: number, what = "that option"): Promise<string> {
  const name = path === "-" ? "standard input" : path;
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > mostMib * MIB) throw new UnreadableError(`is over ${mostMib} MiB, the limit for ${what}`, path);
      chunks.push(chunk);
    }
    return decodeFile(Buffer.concat(chunks), name, warn);
  } catch (error) {
    const { reason } = error instanceof UnreadableError ? error : unreadable(error, path);
    throw new UsageError(`${option}: ${name} ${reason}`);
  }
}
