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
  "\x1b[1;6C": "ctrl-right",
  "\x1b[13;2u": "shift-enter",
  "\x1b[27;5;13~": "ctrl-enter",
  "\x1b[13;3u": "alt-enter",
  "\x1b[57414u": "enter",
  "\x1b[57400u": "1",
  "\x1b[57419u": "up",
  "\x1b[27u": "esc",
  "\x1b[32;2u": " ",
  "\x1b[27;2;32~": " ",
  "\x1b[127;2u": "backspace",
  "\x1b[9;2u": "shift-tab",
  "\x1b[99;5u": "ctrl-c",
  "\x1b[99;69u": "ctrl-c",
  "\x1b[27;6;67~": "ctrl-c",
  "\x1b[98;3u": "alt-b",
  "\x1b[113;2u": "Q",
  "\x1b[47:63;2u": "?",
  "\x1b[26085u": "日",
  "\x1b[49;5u": "ctrl-1",
  // Command-Y, a key's release, Shift alone, and no key at all.
  "\x1b[121;9u": "unknown",
  "\x1b[121;1:3u": "unknown",
  "\x1b[57441;2u": "unknown",
  "\x1b[99999999u": "unknown",
  "\x1b[?1u": "unknown",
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
