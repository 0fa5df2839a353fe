import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { decodeText } from "../../lib/text/decode.ts";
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

Deno.test("UTF-8 that was cut in the middle of a character keeps the rest", () => {
  assert.equal(decodeText(Buffer.from("脅威モ").subarray(0, -1)), "脅威\ufffd");
});

Deno.test("binary data and unknown code pages are refused, not misread", () => {
  assert.throws(() => decodeText(Buffer.from("89504e470d0a1a0a0000000d49484452", "hex")), /is binary/);
  const windows1251 = Buffer.from("2320cceee4e5ebfc20f3e3f0eee7", "hex");
  assert.throws(() => decodeText(windows1251), /unknown encoding; save it as UTF-8/);
});
