import { Buffer } from "node:buffer";

const utf16 = (text) => Buffer.from(text, "utf16le");

/** Ways in which editors save the same text. None adds or removes a line that has content. */
export const SAVED_FORMS = {
  "UTF-8": (text) => Buffer.from(text),
  "a byte order mark": (text) => Buffer.from(`\ufeff${text}`),
  "CRLF": (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  "CR": (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "UTF-16 from Notepad": (text) => utf16(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "UTF-16 big-endian": (text) => utf16(`\ufeff${text}`).swap16(),
  "no final newline": (text) => Buffer.from(text.trimEnd()),
  "trailing spaces": (text) => Buffer.from(text.replaceAll("\n", "  \n")),
  "trailing blank lines": (text) => Buffer.from(`${text}\n \n\n`),
};
