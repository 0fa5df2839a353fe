import assert from "node:assert/strict";
import { lineText } from "../../../lib/ui/lines/line.ts";
import { offers } from "../../../lib/ui/status/choices.ts";
import { panelBody, renderPanel } from "../../../lib/ui/status/panel.ts";

const PATH = "/srv/state/worktrees/" + "a-long-name-".repeat(5) + "/src/cache.py";
const COMMAND = "python3 -m pytest -q --maxfail 1 tests/unit";
const PANEL = {
  artifacts: [".gatehouse/BUILD.md"],
  changed: ["src/cache.py", "docs/index.rst", "tests/test_cache.py", "CHANGELOG.rst"],
  rows: [
    {
      label: "Key metrics",
      value: "+87 -1 in 4 files · sealed 12 of 12 (8 failed before) · project tests 262 of 262 (259 before)",
    },
    { label: "Test command", value: COMMAND },
  ],
  confidence: { level: "medium", reasons: ["1 concern"] },
  duration_ms: 350_000,
  flags: [{ kind: "concern", path: "", message: "build: subclasses no longer see clear()" }],
  notes: [`Fix ${PATH}, and run \`git stash pop --index\` there. Go on with: gatehouse resume --run cache-1`],
  findings: [{ path: "", line: null, rule: "check", message: "`make lint --keep-going --jobs 2` exited with 2" }],
  last_words: [{ step: "build", text: "Done. " + "And so on. ".repeat(100) }],
};

Deno.test("a panel starts with what changed and what was proved, and ends with the start of the agent's words", () => {
  const rows = panelBody({ ...PANEL, notes: [], findings: [] }, 74, true).map(lineText);
  assert.deepEqual(rows.slice(0, 6), [
    "Artifacts: src/cache.py, docs/index.rst, tests/test_cache.py and 1 more",
    "Key metrics: +87 -1 in 4 files · sealed 12 of 12 (8 failed before)",
    "  · project tests 262 of 262 (259 before)",
    "Confidence: Medium (1 concern)",
    "Duration: 5m 50s",
    "! build: subclasses no longer see clear()",
  ]);
  assert.match(
    rows.slice(6).join("\n"),
    /^│ build said: Done.*\n│ .*\n│ .*…$/,
  );
});

Deno.test("at every width the box is whole, and a path or a command that it cuts can be copied from above it", () => {
  for (let width = 30; width <= 120; width++) {
    const printed = renderPanel({ checkpoint: 1, panel: PANEL }, { width, ascii: false, colour: false });
    const box = printed.slice(printed.findIndex((row) => row.startsWith("╔")));
    assert.ok(box.every((row) => /^[╔║╠╚].*[╗║╣╝]$/.test(row)));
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
    }
  }
});

Deno.test("many flags of one kind leave room for the others", () => {
  const flags = Array.from({ length: 30 }, (_, n) => ({ kind: "secret", path: `${n}.env`, line: 2, message: "a key" }));
  const rows = panelBody(
    { ...PANEL, flags: [...flags, { kind: "unfinished", path: "", message: "not done" }, ...PANEL.flags] },
    70,
    true,
  ).map(lineText).join("\n");
  assert.match(rows, /✗ `make lint.*\n! 0.env:2: a key\n! not done\n {2}and 31 more/);
});

Deno.test("Approve promises a merge only where nothing is known to stand in its way", () => {
  const meaning = (panel) => offers({ delivery: true, choices: ["approve"], panel })[0].meaning;
  assert.match(meaning({ ...PANEL, findings: [] }), /merge/);
  assert.doesNotMatch(meaning({ ...PANEL, findings: [], blocked: true }), /merge/);
  assert.doesNotMatch(meaning(PANEL), /merge/);
});
