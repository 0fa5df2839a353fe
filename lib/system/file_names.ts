import { isUtf8 } from "node:buffer";

// A file's name is bytes, and need not be UTF-8. So that such a name survives being a string, each of its bytes beyond
// ASCII is held as a lone surrogate, which no real text has.

const ESCAPE = 0xdc00;

/** Zero-separated names as text, with nothing lost. */
export function namesAsText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").split("\0").map((name) => {
    const own = Buffer.from(name, "latin1");
    return isUtf8(own)
      ? own.toString()
      : name.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));
  }).join("\0");
}

/** The bytes that `namesAsText` was given. Text that is all Unicode stays a string. */
export function namesAsBytes(text: string): string | Buffer {
  if (text.isWellFormed()) return text;
  const parts = text.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, index) => Buffer.from(index % 2 ? Uint8Array.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );
}
