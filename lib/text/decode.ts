// Reads files as text, however they were saved, and says why one cannot be read.

import { Buffer, isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { errorCode, GatehouseError } from "../errors.ts";

/** The bytes in a mebibyte. */
export const MIB = 1024 * 1024;
const FOLDER = "is a folder, not a file";

/** A file that cannot be read as text. `reason` completes a sentence that starts with the file's name. */
export class UnreadableError extends GatehouseError {
  constructor(readonly reason: string, name: string = "the text") {
    super(`${name} ${reason}`);
  }
}

/** Receives a warning that starts with a file's name. */
export type Warn = (message: string) => void;

/**
 * The text in some bytes, with `\n` line ends. They are UTF-8 unless a byte order mark says UTF-16. A byte that is not
 * valid becomes U+FFFD. Throws `UnreadableError` for binary data.
 */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  if (text.includes("\0")) {
    throw new UnreadableError("is binary, or UTF-16 with no byte order mark (it holds zero bytes); save it as UTF-8");
  }
  return text.includes("\r") ? text.replace(/\r\r\n|\r\n?/g, "\n") : text;
}

/** As `decodeText`, for the file called `name`. Bytes that are not UTF-8 get a warning with their first line. */
export function decodeFile(bytes: Uint8Array, name: string, warn: Warn): string {
  const text = decodeText(bytes);
  const first = text.indexOf("\ufffd");
  if (first >= 0 && !isUtf8(bytes) && !getBOMEncoding(bytes)?.startsWith("utf-16")) {
    const { line } = positionAt(text, first);
    warn(`${name}:${line}: some bytes are not UTF-8, and were read as U+FFFD; save the file as UTF-8`);
  }
  return text;
}

function refusal(stats: Stats, maxBytes: number): string | undefined {
  if (stats.isDirectory()) return FOLDER;
  if (stats.isFIFO()) return "is a named pipe (FIFO), not a regular file";
  if (!stats.isFile()) return "is a device or socket, not a regular file";
  if (stats.size <= maxBytes) return undefined;
  return `is too large: ${stats.size} bytes, and the limit is ${+(maxBytes / MIB).toFixed(2)} MiB`;
}

const SYSTEM_REASONS: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: FOLDER,
  EACCES: "cannot be read: permission denied",
  ELOOP: "is a loop of symbolic links",
};

/** Why the system refused a file, as an `UnreadableError`. */
export function unreadable(error: unknown, name: string): UnreadableError {
  if (error instanceof UnreadableError) return new UnreadableError(error.reason, name);
  const code = errorCode(error);
  return new UnreadableError(SYSTEM_REASONS[code ?? ""] ?? `cannot be read (${code ?? error})`, name);
}

/** A regular file's bytes. Anything else, or more than `maxBytes`, is refused at once with an `UnreadableError`. */
export function readBytes(path: string, maxBytes: number = 16 * MIB): Uint8Array {
  let descriptor: number | undefined;
  try {
    let stats = statSync(path);
    if (stats.isFile()) {
      // The file may be swapped for a pipe between the two looks, so opening must not wait for a writer.
      descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      stats = fstatSync(descriptor);
    }
    const reason = refusal(stats, maxBytes);
    if (reason) throw new UnreadableError(reason);
    const bytes = Buffer.allocUnsafe(stats.size);
    let filled = 0;
    while (filled < bytes.length) {
      const read = readSync(descriptor!, bytes, filled, bytes.length - filled, null);
      if (read === 0) break;
      filled += read;
    }
    return bytes.subarray(0, filled);
  } catch (error) {
    throw unreadable(error, path);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** A file's text, decoded as by `decodeText`, with the refusals of `readBytes`. */
export function readText(path: string, maxBytes?: number): string {
  try {
    return decodeText(readBytes(path, maxBytes));
  } catch (error) {
    throw unreadable(error, path);
  }
}

/** A place in a text, counted from 1. */
export interface TextPosition {
  line: number;
  column: number;
}

/** Where the character at `offset` stands. */
export function positionAt(text: string, offset: number): TextPosition {
  const before = text.slice(0, offset).split("\n");
  return { line: before.length, column: before.at(-1)!.length + 1 };
}
