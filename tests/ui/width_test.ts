import assert from "node:assert/strict";
import * as fc from "fast-check";
import stringWidth from "string-width";
import { wholeFile } from "../../lib/store/comment.ts";
import { lineText, lineWidth } from "../../lib/ui/lines/line.ts";
import { listModel, updateList, viewList } from "../../lib/ui/run_list.ts";
import { renderCheckpoint } from "../../lib/ui/status/panel.ts";
import { FakeRun } from "./support/fake_run.ts";
import { pageOf } from "./support/page.ts";
import { cutoffAndRepair, event, failed, FINDING, running, waiting } from "./support/states.ts";

const AWKWARD = ["⏭️", "👩‍👩‍👧", "🇯🇵", "日本語", "e\u0301", "\t", "\n", " ", "\x1b[31m", "x".repeat(90), "a few words "];
const MARKDOWN = ["\n# ", "\n> ", "\n- ", "\n```\n", "\n|a|b|\n|-|-|\n|", "|", "**"];
const KEYS = [
  ..."vvddfa?/onNjkgG]2 4qccVsrzAi",
  "tab",
  "enter",
  "esc",
  "pagedown",
  "ctrl-c",
  "ctrl-j",
  "backspace",
  "left",
  "up",
];

const text = fc.string({
  unit: fc.oneof(fc.constantFrom(...AWKWARD, ...MARKDOWN), fc.string({ unit: "binary", maxLength: 3 })),
  maxLength: 12,
});
const size = fc.record({ columns: fc.integer({ min: 1, max: 160 }), rows: fc.integer({ min: 1, max: 45 }) });
const key = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom(...KEYS).map((name) => ({ name, text: name.length === 1 ? name : "" })) },
  { weight: 1, arbitrary: text.map((text) => ({ name: "paste", text })) },
).map((stroke) => ({ ...stroke, deliberate: true }));
const session = fc.array(fc.tuple(key, size), { minLength: 1, maxLength: 8 });

function statesWith(words) {
  const findings = [{ ...FINDING, path: words, message: words }];
  const panel = { title: words, rows: [{ label: words, value: words }], notes: [words], findings };
  return [running(), waiting({ panel }), failed({ message: words, last_words: words, findings })].map((state) => {
    state.phases[0].name = words;
    return { ...state, goal: words, agent: words };
  });
}

function assertFits(lines, { columns, rows }) {
  assert.equal(lines.length, rows);
  for (const line of lines) {
    assert.ok(Math.max(lineWidth(line), stringWidth(lineText(line))) <= columns, JSON.stringify(line));
  }
}

Deno.test("no line of a run's screen exceeds the width, for any size, text and keys", () => {
  const property = fc.asyncProperty(text, fc.nat(2), session, async (words, which, steps) => {
    const events = [...cutoffAndRepair(words), event("text", { step: words, text: words })];
    const run = new FakeRun(statesWith(words)[which], events);
    run.files = { "a.md": words, [words]: words };
    run.diffs.phase = { [words]: ["a few words\n", words] };
    run.comments.add(wholeFile(words), `${words}!`);
    const page = pageOf(run, steps[0][1]);
    for (const [pressed, size] of steps) {
      await page.press(pressed);
      assertFits(page.view(size), size);
    }
  });
  return fc.assert(property, { seed: 4, numRuns: 120 });
});

Deno.test("no line of the list of runs exceeds the width", () => {
  const property = fc.property(text, fc.nat(3), session, (words, amount, steps) => {
    let model = listModel(statesWith(words).slice(0, amount), steps[0][1], Date.now());
    for (const [pressed, size] of steps) {
      model = { ...updateList(model, pressed).model, size };
      assertFits(viewList(model, false), size);
    }
  });
  return fc.assert(property, { seed: 4, numRuns: 40 });
});

Deno.test("the plain panel's borders are straight and within the width, for any text", () => {
  const property = fc.property(text, fc.integer({ min: 12, max: 160 }), (words, width) => {
    const lines = renderCheckpoint(statesWith(words)[1].waiting, { colour: false, ascii: false, width });
    const box = lines.filter((line) => /^[╔║╠╚]/.test(line));
    assert.equal(new Set(box.map((line) => stringWidth(line))).size, 1, box.join("\n"));
    // What is printed above the box is left for the terminal to wrap.
    for (const line of lines.slice(lines.indexOf(box[0]))) assert.ok(stringWidth(line) <= width, line);
  });
  return fc.assert(property, { seed: 4, numRuns: 100 });
});
