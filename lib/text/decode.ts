import { Buffer } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { errorCode, GatehouseError } from "../errors.ts";

export const MIB = 1024 * 1024;
const FOLDER = "is a folder, not a file";

/** A file that cannot be read as text. `reason` completes a sentence that starts with the file's name. */
export class UnreadableError extends GatehouseError {
  constructor(readonly reason: string, name: string = "the text") {
    super(`${name} ${reason}`);
  }
}

/** How the characters of a text file are laid out, judged from its byte order mark or its zero bytes. */
export function encodingOf(bytes: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  const sample = bytes.subarray(0, 512);
  if (bytes.length % 2 === 1 || !sample.includes(0)) return "utf-8";
  const zeros = [0, 0];
  sample.forEach((byte, index) => zeros[index % 2] += byte === 0 ? 1 : 0);
  if (zeros[1] > sample.length / 4 && zeros[0] < sample.length / 20) return "utf-16le";
  return zeros[0] > sample.length / 4 && zeros[1] < sample.length / 20 ? "utf-16be" : "utf-8";
}

/** The text in UTF-8, UTF-16 or Windows-1252 bytes, without a byte order mark and with `\n` line ends. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  let text = new TextDecoder(encoding).decode(bytes);
  if (text.includes("\0")) throw new UnreadableError("is binary (it holds zero bytes); save it as UTF-8 text");
  if (encoding === "utf-8" && text.includes("\ufffd")) text = decodeDamaged(bytes, text);
  return text.includes("\r") ? text.replace(/\r\r\n|\r\n?/g, "\n") : text;
}

/** Bytes that are not valid UTF-8 are Western text from Windows, UTF-8 with a few broken characters, or refused. */
function decodeDamaged(bytes: Uint8Array, lossy: string): string {
  let broken = 0, whole = 0;
  for (let index = 0; index < lossy.length; index++) {
    const code = lossy.charCodeAt(index);
    if (code === 0xfffd) broken++;
    else if (code > 0x7f) whole++;
  }
  if (whole >= broken || Buffer.from(bytes).includes("\ufffd")) return lossy;
  // Accents stand among plain letters. Long runs of high bytes are another script's code page, or not text at all.
  if (whole > 0 || lossy.includes("\ufffd".repeat(4))) {
    throw new UnreadableError("is binary or in an unknown encoding; save it as UTF-8 text");
  }
  return new TextDecoder("windows-1252").decode(bytes);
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
