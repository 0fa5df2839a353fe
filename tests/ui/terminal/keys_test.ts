import assert from "node:assert/strict";
import * as fc from "fast-check";
import { KeyDecoder } from "../../../lib/ui/terminal/keyboard.ts";

const STROKES = Object.entries({
  "a": "a",
  "日": "日",
  "\r": "enter",
  "\n": "ctrl-j",
  "\x1b\r": "alt-enter",
  "\x1b[A": "up",
  "\x1bOB": "down",
  "\x1b[1;5C": "ctrl-right",
  "\x1b[6~": "pagedown",
  "\x1b[15~": "unknown",
  "\x1b[200~1\r\x1b[A\x1b[201~": "paste",
});

Deno.test("keys decode alike however their bytes are split", () => {
  const property = fc.property(fc.array(fc.constantFrom(...STROKES)), fc.integer({ min: 1, max: 9 }), (typed, size) => {
    const bytes = Buffer.from(typed.map(([sequence]) => sequence).join(""));
    const decoder = new KeyDecoder();
    const names = [];
    for (let at = 0; at < bytes.length; at += size) {
      names.push(...decoder.decode(bytes.subarray(at, at + size)).map(({ name }) => name));
    }
    assert.deepEqual(names, typed.map(([, name]) => name));
  });
  return fc.assert(property, { seed: 4 });
});
