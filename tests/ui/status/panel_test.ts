import assert from "node:assert/strict";
import { lineText, lineWidth } from "../../../lib/ui/lines/line.ts";
import { foldLong } from "../../../lib/ui/lines/wrap.ts";
import { offers } from "../../../lib/ui/status/choices.ts";
import { doubleBox, PANEL_EDGES, panelBody } from "../../../lib/ui/status/panel.ts";

const PATH = "/srv/state/worktrees/" + "a-long-name-".repeat(5) + "/src/cache.py";
const COMMAND = "python3 -m pytest -q --maxfail 1 tests/unit";
const PANEL = {
  artifacts: [".gatehouse/BUILD.md"],
  changed: ["src/cache.py", "docs/index.rst", "tests/test_cache.py", "CHANGELOG.rst"],
  rows: [
    {
      label: "Key metrics",
      value: "+87 -1 in 4 files · sealed 12 of 12 (8 failed before) · open 262 of 262 (259 before)",
    },
    { label: "Test command", value: COMMAND },
  ],
  confidence: { level: "medium", reasons: ["1 concern"] },
  duration_ms: 350_000,
  flags: [{ kind: "concern", path: "", message: "build: subclasses no longer see clear()" }],
  notes: [`Mend ${PATH}, and run \`git stash pop --index\` there. Go on with: gatehouse resume --run cache-1`],
  findings: [{ path: "", line: null, rule: "check", message: "`make lint --keep-going --jobs 2` exited with 2" }],
  last_words: [{ step: "build", text: "Done. " + "And so on. ".repeat(100) }],
};

Deno.test("a panel starts with what changed and what was proved, and ends with the start of the agent's words", () => {
  const rows = panelBody({ ...PANEL, notes: [], findings: [] }, 66, true).map(lineText);
  assert.deepEqual(rows.slice(0, 7), [
    "Artifacts: src/cache.py, docs/index.rst and 2 more",
    "Key metrics: +87 -1 in 4 files",
    "  · sealed 12 of 12 (8 failed before)",
    "  · open 262 of 262 (259 before)",
    "Confidence: Medium (1 concern)",
    "Duration: 5m 50s",
    "! build: subclasses no longer see clear()",
  ]);
  assert.match(
    rows.slice(7).join("\n"),
    /^Test command: python3.*\n│ build said: Done.*\n│ .*\n│ .*…$/,
  );
});

Deno.test("at no width does a border break a path or a command", () => {
  for (let width = 30; width <= 120; width++) {
    const body = panelBody(PANEL, width - PANEL_EDGES, true);
    const printed = doubleBox([], body, width).map(lineText);
    const onScreen = doubleBox([], foldLong(body, width - PANEL_EDGES, width), width);
    assert.ok(onScreen.every((row) => lineWidth(row) === width));
    for (
      const whole of [
        PATH,
        COMMAND,
        "`make lint --keep-going --jobs 2`",
        "`git stash pop --index`",
        "gatehouse resume --run cache-1",
      ]
    ) {
      assert.ok(printed.some((row) => row.includes(whole)), `${whole} at ${width}`);
      assert.ok(onScreen.map(lineText).join("").includes(whole), `${whole} on a screen of ${width}`);
    }
  }
});

Deno.test("many flags of one kind leave room for the others", () => {
  const flags = Array.from({ length: 30 }, (_, n) => ({ kind: "secret", path: `${n}.env`, line: 2, message: "a key" }));
  const rows = panelBody({ ...PANEL, flags: [...flags, ...PANEL.flags] }, 70, true).map(lineText).join("\n");
  assert.match(rows, /! 2.env:2: a key\n {2}and 27 more secret flags\n! build: subclasses/);
});

Deno.test("Approve promises a merge only where nothing is known to stand in its way", () => {
  const meaning = (panel) => offers({ delivery: true, choices: ["approve"], panel })[0].meaning;
  assert.match(meaning({ ...PANEL, findings: [] }), /merge/);
  assert.doesNotMatch(meaning({ ...PANEL, findings: [], blocked: true }), /merge/);
  assert.doesNotMatch(meaning(PANEL), /merge/);
});
