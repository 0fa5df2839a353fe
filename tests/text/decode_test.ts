import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { decodeFile, decodeText } from "../../lib/text/decode.ts";
import { SAVED_FORMS } from "./saved_forms.ts";

Deno.test("every encoding and line end decodes to the same text", () => {
  const text = "# Modèle\n\nDéjà vu à Zürich.\n";
  for (const [form, save] of Object.entries(SAVED_FORMS)) {
    assert.equal(decodeText(save(text)).replace(/ +$/gm, "").trimEnd(), text.trimEnd(), form);
  }
});

Deno.test("other scripts survive UTF-8 and UTF-16", () => {
  const text = "# 脅威モデル 🔒\nМодель угроз\n";
  for (const form of ["UTF-8", "UTF-16 from Notepad", "UTF-16 big-endian"]) {
    assert.equal(decodeText(SAVED_FORMS[form](text)), text, form);
  }
});

function decoded(bytes) {
  const warnings = [];
  return [decodeFile(bytes, "a.txt", (warning) => warnings.push(warning)), ...warnings];
}

Deno.test("bytes that are not UTF-8 are never guessed at: the rest is kept, with a warning", () => {
  const warning = (line) => `a.txt:${line}: some bytes are not UTF-8, and were read as U+FFFD; save the file as UTF-8`;
  assert.deepEqual(decoded(Buffer.from("脅威モ").subarray(0, -1)), ["脅威\ufffd", warning(1)]);
  assert.deepEqual(decoded(Buffer.from("ok\r\ncafé").subarray(0, -1)), ["ok\ncaf\ufffd", warning(2)]);
  const polishInWindows1250 = Buffer.from("62b3b964", "hex");
  assert.deepEqual(decoded(polishInWindows1250), ["b\ufffd\ufffdd", warning(1)]);
});

Deno.test("a replacement character that was really written gets no warning", () => {
  for (const form of ["UTF-8", "UTF-16 from Notepad"]) {
    assert.deepEqual(decoded(SAVED_FORMS[form]("\ufffd")), ["\ufffd"]);
  }
});

Deno.test("binary data and UTF-16 without its mark are refused, not misread", () => {
  assert.throws(() => decodeText(Buffer.from("89504e470d0a1a0a0000000d49484452", "hex")), /is binary/);
  assert.throws(
    () => decodeText(Buffer.from("# Scope", "utf16le")),
    /UTF-16 with no byte order mark.*save it as UTF-8/,
  );
});
