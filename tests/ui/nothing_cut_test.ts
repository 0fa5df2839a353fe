// A screen is clipped to its width last of all, so a layout that is too wide still fits. These look for what it lost.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import stringWidth from "string-width";
import { lineText, span } from "../../lib/ui/lines/line.ts";
import { chop, quote, wrap, wrapText } from "../../lib/ui/lines/wrap.ts";
import { runModel } from "../../lib/ui/run/model.ts";
import { viewRun } from "../../lib/ui/run/page.ts";
import { renderCheckpoint } from "../../lib/ui/status/panel.ts";
import { FakeRun } from "./support/fake_run.ts";
import { pageOf } from "./support/page.ts";
import { failed, FINDING, waiting } from "./support/states.ts";

const SEEDED = { seed: 4, numRuns: 40, endOnFailure: true };
/** Letters that Gatehouse never prints itself: narrow, wide, and made of several code points. */
const LETTERS = ["ж", "щ", "λ", "語", "ω\u0301", "👩‍👩‍👧", "🇯🇵"];
const LETTER = new RegExp(LETTERS.join("|"), "g");

const word = fc.string({ unit: fc.constantFrom(...LETTERS), minLength: 1, maxLength: 50, size: "max" });
const words = fc.array(word, { minLength: 3, maxLength: 6 }).map((list) => list.join(" "));
const columns = fc.integer({ min: 30, max: 160 });

function assertWhole(rows, text, width, what) {
  const letters = (text) => text.match(LETTER)?.join("") ?? "";
  assert.ok(letters(rows.join("")).includes(letters(text)), `${what} is cut:\n${rows.join("\n").trimEnd()}`);
  for (const row of rows) assert.ok(stringWidth(row) <= width, `${what} is too wide: ${row}`);
}

/** Panels that have `text` in one place each. */
function panelsWith(text) {
  return {
    "the title": { title: text },
    "a row": { rows: [{ label: "Key metrics", value: text.replace(" ", ", ") }] },
    "a note": { notes: [text] },
    "a finding": { findings: [{ ...FINDING, message: text }] },
  };
}

Deno.test("wrapping loses no letter, at any width", () => {
  const property = fc.property(words, fc.integer({ min: 6, max: 100 }), (text, width) => {
    const layouts = {
      wrap: wrap(text.split(/(?= )/).map((part, index) => span(part, index % 2 ? "strong" : "plain")), width),
      wrapText: wrapText(text.replace(" ", "\n"), width, "plain", [span("! ")]),
      quote: quote(text, width),
      chop: chop(span(text), width).map((piece) => [piece]),
    };
    for (const [name, lines] of Object.entries(layouts)) assertWhole(lines.map(lineText), text, width, name);
  });
  return fc.assert(property, SEEDED);
});

Deno.test("a printed panel is whole, and so is a failure on a screen with rows enough", () => {
  const property = fc.property(words, columns, (text, width) => {
    const screen = (state) => viewRun(runModel(state, { columns: width, rows: 120 }, false, Date.now())).map(lineText);
    for (const [what, panel] of Object.entries(panelsWith(text))) {
      const state = waiting({ panel });
      assertWhole(renderCheckpoint(state.waiting, { colour: false, ascii: false, width }), text, Infinity, what);
    }
    assertWhole(screen(failed({ message: text })), text, width, "a failure's message");
  });
  return fc.assert(property, SEEDED);
});

Deno.test("the reader shows every letter of an artifact and of a diff", () => {
  const blocks = fc.constantFrom("~", "# ~", "> ~", "- a\n  1. ~", "```\n~\n```");
  const property = fc.asyncProperty(words, blocks, columns, async (text, block, width) => {
    const run = new FakeRun(waiting({ panel: { artifacts: ["a.md"] } }));
    run.files = { "a.md": block.replace("~", text) };
    run.diffs.phase = { "a.txt": [null, text] };
    const size = { columns: width, rows: 120 };
    for (const name of ["v", "d"]) {
      const page = pageOf(run, size);
      await page.press({ name, text: name });
      assertWhole(page.view().map(lineText), text, width, `what ${name} opens`);
    }
  });
  return fc.assert(property, SEEDED);
});
