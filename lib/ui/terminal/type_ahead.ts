import { closeSync, constants, openSync, readSync } from "node:fs";

/** The terminal, opened anew so that reading it without blocking does not change stdin. */
const DEVICES = ["/proc/self/fd/0", "/dev/tty"];

/** Takes what was typed and not yet read, without waiting. Only in raw mode does that include an unfinished line. */
export function takeTypeAhead(): Buffer {
  const chunks: Buffer[] = [];
  for (const device of DEVICES) {
    let fd: number | undefined;
    try {
      fd = openSync(device, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
      const buffer = Buffer.alloc(4096);
      for (let read = readSync(fd, buffer); read > 0; read = readSync(fd, buffer)) {
        chunks.push(Buffer.from(buffer.subarray(0, read)));
      }
    } catch {
      // Either this system has no such device, or the terminal has nothing more to give.
    }
    if (fd === undefined) continue;
    closeSync(fd);
    break;
  }
  return Buffer.concat(chunks);
}
