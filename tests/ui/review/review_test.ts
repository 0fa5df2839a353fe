import assert from "node:assert/strict";
import * as fc from "fast-check";
import { revertChanges } from "../../../lib/text/line_changes.ts";
import { lineText, lineWidth } from "../../../lib/ui/lines/line.ts";
import { pressInReview } from "../../../lib/ui/review/keys.ts";
import { loadArtifact, loadDiff, readAround } from "../../../lib/ui/review/load.ts";
import { byFile, currentRow, notesOf } from "../../../lib/ui/review/model.ts";
import { openReview, rebuild, withFiles } from "../../../lib/ui/review/navigate.ts";
import { viewReview } from "../../../lib/ui/review/view.ts";
import { changesOf, numbered } from "../support/changes.ts";
import { PRD } from "../support/fake_run.ts";

const MAY = { comment: true, edit: true, drop: true, undo: false };
const BEFORE = numbered(80);
const AFTER = BEFORE.replace("value10 = 10", "value10 = limit").replace("const value12 = 12;\n", "")
  .replace("= 60;\n", "= 60;\nadded();\nagain();\n");
const FILES = {
  ".gatehouse/BUILD.md": [null, "# Summary\n"],
  "README.md": ["old\n", null],
  "src/api/v1/limit.ts": [BEFORE, AFTER],
  "src/main.ts": [null, "main();\n"],
};
const REMARKS = {
  flags: [{ kind: "concern", path: "", message: "the limit is a guess" }],
  findings: [{ step: "review", path: "src/api/v1/limit.ts", line: 35, severity: "high", message: "off by one" }],
};

/** A review that takes keys, and shows its screen. */
class Reviewing {
  effects = [];

  constructor(subject, { width = 80, height = 60, notes = [], place } = {}) {
    this.review = openReview({ subject, notes, area: { width, height }, split: null, may: MAY }, ["Diff"], 0, place);
  }

  static async of(files, { marks = new Map(), ...options } = {}) {
    return new Reviewing(await loadDiff(changesOf(files), { marks, since: false }), options);
  }

  press(...names) {
    for (const name of names) {
      const update = pressInReview(this.review, { name, text: name.length === 1 ? name : "", deliberate: true });
      this.review = update?.review ?? this.review;
      if (update?.effect) this.effects.push(update.effect);
    }
    return this;
  }

  /** Types a comment after these keys, and gives what it is about. */
  comment(...names) {
    this.press(...names, "!", "enter");
    this.review = { ...this.review, writing: null, reader: { ...this.review.reader, anchor: null } };
    return this.effects.at(-1).writing.target;
  }

  lines = () => viewReview(this.review, this.review.area);
  text = () => this.lines().map(lineText).join("\n");
  spans = (wanted) => this.lines().flat().filter(wanted).map(({ text }) => text);
}

Deno.test("the tree has counts and marks, folds lone folders, and puts source before the run's documents", async () => {
  const screen = await Reviewing.of(FILES, { width: 120, notes: notesOf(REMARKS, [], 1) });
  const tree = screen.press("]", "r").text().split("\n").slice(1, 8).map((row) =>
    row.slice(4, 32).replace(/(?<=\S) +/g, " ").trimEnd()
  );
  assert.deepEqual(tree, [
    "src/",
    "  api/v1/",
    "    limit.ts ! +3 -2 ✓",
    "  main.ts +1",
    "README.md -1",
    ".gatehouse/",
    "  BUILD.md +1",
  ]);
  assert.equal(currentRow(screen.review).path, "src/main.ts");
  assert.doesNotMatch(screen.text(), /value10/);

  const marks = new Map([[screen.effects[0].path, screen.effects[0].version]]);
  assert.match((await Reviewing.of(FILES, { marks })).text(), /1 of 4 read/);
  const changed = { ...FILES, "src/api/v1/limit.ts": [BEFORE, AFTER + "more\n"] };
  assert.match((await Reviewing.of(changed, { marks })).text(), /0 of 4 read/);
});

Deno.test("syntax and changed words are marked, and the two sides stand together where there is room", async () => {
  const screen = await Reviewing.of(FILES);
  assert.deepEqual(screen.spans(({ tint }) => tint?.endsWith("-word")), ["10", "limit"]);
  assert.ok(screen.spans(({ style }) => style === "keyword").includes("const"));
  const paired = /10 - const value10 = 10; +│ 10 \+ const value10 = limit;/;
  assert.doesNotMatch(screen.text(), paired);
  assert.match(screen.press("s").text(), paired);
  assert.match((await Reviewing.of(FILES, { width: 160 })).text(), paired);
});

Deno.test("colour holds through a comment that is longer than the piece that is coloured at once", async () => {
  const text = `/*\n${"const is only a word here\n".repeat(70)}*/\nconst real = 1;\n`;
  const screen = await Reviewing.of({ "a.ts": [null, text] }, { height: 20 });
  assert.deepEqual(screen.press("G").spans(({ style }) => style === "keyword"), ["const"]);
});

Deno.test("more context comes on demand, and a note brings its own line into view", async () => {
  const screen = await Reviewing.of(FILES);
  assert.match(screen.text(), /6 unchanged lines[^]*42 unchanged lines[^]*17 unchanged lines/);
  assert.match(screen.press("}", "z").text(), /value1 = 1;[^]*value25 = 25;.*\n.*32 unchanged lines/);
  assert.doesNotMatch(screen.press("Z").text(), /unchanged/);

  const noted = await Reviewing.of(FILES, { height: 20, notes: notesOf(REMARKS, [], 1) });
  assert.match(noted.text(), /▌╭─ ! Concern .*\n.*the limit is a guess/);
  assert.match(noted.press("n").text(), / 35 +const value36 = 36;.*\n│▌ +╭─ ! review · high .*\n.*off by one/);
  const { target, box } = noted.press("y").effects[0].writing;
  assert.deepEqual([target.range.first, target.quote, box.text], [35, ["const value36 = 36;"], "off by one"]);
});

Deno.test("a comment is about a line, a range, removed lines or the file", async () => {
  const screen = await Reviewing.of(FILES);
  const brief = ({ range, removed, quote }) => [range && [range.first, range.last], removed?.first, quote];
  assert.deepEqual(brief(screen.comment("c")), [null, undefined, []]);
  assert.deepEqual(brief(screen.comment("}", "c")), [[10, 10], 10, ["-const value10 = 10;"]]);
  assert.deepEqual(brief(screen.comment("V", "j", "j", "c")), [[10, 11], undefined, [
    "-const value10 = 10;",
    "+const value10 = limit;",
    " const value11 = 11;",
  ]]);
  assert.deepEqual(brief(screen.comment("}", "}", "c")), [[60, 60], undefined, ["added();"]]);
  assert.match(screen.press("c", ..."kept", "esc", "c").text(), /Comment on src\/api\/v1\/limit.ts:60 .*\n.*kept/);
});

Deno.test("in a rendered document, a comment is about the source lines of its paragraph", async () => {
  const screen = new Reviewing(await loadArtifact("PRD.md", () => PRD));
  assert.deepEqual(screen.comment("n", "c").quote, ["> Should a bucket outlive a restart?"]);
  assert.deepEqual(screen.comment("/", ..."team", "enter", "c").quote, ["| team | 5000 | bursts allowed |"]);
  assert.deepEqual(screen.comment("/", ..."function", "enter", "c").quote, [
    "export function allow(key: string): boolean;",
  ]);
  assert.deepEqual(screen.comment("g", "j", "c").quote, ["status: draft"]);
});

Deno.test("x takes back the hunk, the selected lines or the file", async () => {
  const after = async (...keys) => {
    const drops = (await Reviewing.of(FILES)).press(...keys).effects.map(({ drop }) => drop);
    return revertChanges(BEFORE, AFTER, byFile(drops)[0].changes);
  };
  assert.equal(await after("}", "x"), BEFORE.replace("= 60;\n", "= 60;\nadded();\nagain();\n"));
  assert.equal(await after("}", "}", "}", "j", "V", "x"), AFTER.replace("again();\n", ""));
  assert.equal(await after("}", "x", "x", "}", "}", "x"), BEFORE);
  assert.equal((await Reviewing.of(FILES)).press("x").effects[0].drop.changes, null);
});

Deno.test("a huge diff is read only near the cursor, and a huge or minified file says what is not shown", async () => {
  const big = "x".repeat(99) + "\n";
  const changes = changesOf(
    Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`f${1000 + at}`, [null, big.repeat(4000)]])),
  );
  const screen = new Reviewing(await loadDiff(changes, { marks: new Map(), since: false }));
  assert.deepEqual(changes.asked, ["f1000"]);
  screen.press("G");
  screen.review = withFiles(screen.review, await readAround(changes, screen.review.subject.files, 499));
  assert.deepEqual(changes.asked, ["f1000", "f1499"]);
  assert.match(screen.text(), /▌4000 \+ x/);

  const odd = { "a.js": [null, "a=1;".repeat(250_000)], "b.log": [null, big.repeat(90_000)], "c.png": ["\0", "\0\0"] };
  const changesOdd = changesOf(odd);
  const other = new Reviewing(await loadDiff(changesOdd, { marks: new Map(), since: false }));
  other.review = withFiles(other.review, await readAround(changesOdd, other.review.subject.files, 0));
  assert.match(other.text(), /998000[^]*Too large to show here \(8\.6 MiB\)[^]*Not text/);
});

Deno.test("characters that a terminal would hide or obey are spelled out", async () => {
  const screen = await Reviewing.of({ "a.ts": ["ok\r\n", "ok // \u202e\x1b[2J\n"] });
  assert.match(screen.text(), /line endings CRLF → LF[^]*ok \/\/ <U\+202E><U\+001B>\[2J/);
});

Deno.test("whatever keys are pressed at whatever size, the screen fits and the cursor is on it", async () => {
  const subject = await loadDiff(changesOf(FILES), { marks: new Map(), since: false });
  const key = fc.constantFrom(..."jjkk bgG[]{}nNrzZsVcCxo", "enter", "esc", "ctrl-d", "resize");
  const size = fc.record({ width: fc.integer({ min: 30, max: 200 }), height: fc.integer({ min: 8, max: 50 }) });
  fc.assert(
    fc.property(size, size, fc.array(key, { maxLength: 25, size: "max" }), (area, other, keys) => {
      const screen = new Reviewing(subject, { ...area, notes: notesOf(REMARKS, [], 1) });
      for (const name of keys) {
        if (name === "resize") screen.review = rebuild(screen.review, { area: other });
        const lines = screen.press(name).lines();
        const { width, height } = screen.review.area;
        assert.ok(lines.length === height && lines.every((line) => lineWidth(line) === width));
        assert.ok(lines.some((line) => lineText(line).includes("▌")), screen.text());
      }
    }),
    { seed: 14, numRuns: 100 },
  );
});
