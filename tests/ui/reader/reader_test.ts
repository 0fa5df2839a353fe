import assert from "node:assert/strict";
import { validate } from "../../../lib/steps/validate.ts";
import { NO_TESTS } from "../../../lib/evidence/report.ts";
import { reportEvidence } from "../../../lib/panel/evidence.ts";
import { helpGroups } from "../../../lib/ui/run/update.ts";
import { keyLabel } from "../../../lib/ui/widgets/page.ts";
import { FakeRun } from "../support/fake_run.ts";
import { KEYS, onScreen } from "../support/headless.ts";
import { FINDING, waiting } from "../support/states.ts";

const LARGE = { columns: 140, rows: 40 };
const [RED, GREEN, MAGENTA] = [1, 2, 5];

Deno.test("v renders Markdown with its tables and code, beside an outline where there is room", () =>
  onScreen(new FakeRun(waiting()), async (screen) => {
    await screen.press("v");
    await screen.shows("Outline", /Open questions +│/, /│ team │ +5000 │ bursts allowed │/, "┃ export function allow");
    assert.ok(screen.cellAt("100 requests").isBold());
    assert.doesNotMatch(screen.text(), /\*\*|```|# Goal/);
    await screen.press(KEYS.esc);
    await screen.shows("CHECKPOINT 1");
  }, LARGE));

Deno.test("the outline jumps to a heading", () =>
  onScreen(new FakeRun(waiting()), async (screen) => {
    await screen.press("v", "o", ..."jjjjj", KEYS.enter);
    await screen.shows("Should a bucket outlive a restart?");
    await screen.lacks("Outline");
  }));

Deno.test("a search marks its matches, steps through them, and says when there is none", () =>
  onScreen(new FakeRun(waiting()), async (screen) => {
    await screen.press("v", "/", "criterion 4", KEYS.enter);
    await screen.shows("/criterion 4 1 of 2");
    assert.ok(screen.cellAt("criterion 4").isInverse());
    await screen.press("n");
    await screen.shows("2 of 2", "criterion 40");
    await screen.press("/", "(q[", KEYS.enter);
    await screen.shows("not found");
  }));

Deno.test("Tab goes through the artifacts, past one that cannot be read", async () => {
  const run = new FakeRun(waiting());
  Object.defineProperty(run.files, "gone.md", { enumerable: true, get: () => assert.fail("gone.md is missing") });
  run.files["plan.yml"] = "# a comment\nsteps: []\n";
  await onScreen(run, async (screen) => {
    await screen.press("v", KEYS.tab);
    await screen.shows("gone.md is missing");
    await screen.press(KEYS.tab);
    await screen.shows("[plan.yml]", "1  # a comment", "2  steps: []");
  });
});

Deno.test("d shows the phase's diff in colour and by file, and then the whole run's", () =>
  onScreen(new FakeRun(waiting()), async (screen) => {
    await screen.press("d");
    await screen.shows("[This phase]", "━━ src/router.ts  +1 -1", "11 -   return handle", "11 +   return allow");
    assert.equal(screen.cellAt("return handle").getFgColor(), RED);
    assert.equal(screen.cellAt("+   return allow").getFgColor(), GREEN);
    assert.equal(screen.cellAt("return allow").getFgColor(), MAGENTA);
    assert.ok(screen.cellAt("allow(key)").isInverse() && !screen.cellAt("return allow").isInverse());
    assert.doesNotMatch(screen.text(), /limit\.ts|Since last look/);
    await screen.press(KEYS.tab);
    await screen.shows("[Whole run]", / limit\.ts +\+1 +│/, "export const LIMIT");
  }, LARGE));

Deno.test("after a Modify, d starts with what changed since the last look", async () => {
  const modified = { status: "modified", feedback: "more", decided_at: "", history: [] };
  const run = new FakeRun(
    waiting({ diff_from: { phase: "a".repeat(40), since: "d".repeat(40) }, checkpoints: { 1: modified } }),
  );
  run.diffs.since = { "PRD.md": [null, "a seventh story\n"] };
  await onScreen(run, async (screen) => {
    await screen.press("d");
    await screen.shows("[Since last look]  This phase  Whole run", "+ a seventh story");
  });
});

Deno.test("f shows findings, both suites' results and a disputed test", async () => {
  const failures = [{ name: "refills", message: "expected 100, got 99" }];
  const results = [
    { is: "tests", label: "npm test", tests: { ...NO_TESTS, outcome: "passed", passed: 7 } },
    { is: "sealed", suite: {}, tests: { ...NO_TESTS, outcome: "failed", passed: 3, failed: 1, failures } },
  ];
  const report = { results: results.map((result) => ({ findings: [], flags: [], ...result })) };
  const run = new FakeRun(waiting({
    panel: { findings: [FINDING] },
    details: [
      reportEvidence(report).tests,
      validate.evidence({ report, outputsOf: () => [] }, { builders: [], hardening: null })["sealed tests"],
    ].flatMap(({ details }) => details),
  }));
  run.shown = [{ title: "Disputed sealed test: refills", text: "assert(tokens === 100)" }];
  await onScreen(run, async (screen) => {
    await screen.press("f");
    await screen.shows('found "## Scope"', "✓ Project tests (npm test): 7 of 7", "✗ Sealed tests: 3 of 4 passed");
    await screen.shows("Gap score: 25%", "✗ refills", "expected 100, got 99", "assert(tokens === 100)");
  }, LARGE);
});

Deno.test("? lists every binding, and closes back to where it was opened", () =>
  onScreen(new FakeRun(waiting()), async (screen) => {
    await screen.press("d", "?");
    for (const { keys, help } of helpGroups({ state: waiting() }).flatMap(([, bindings]) => bindings)) {
      const listed = (row) => row.includes(` ${keys.map(keyLabel).join(" ")} `) && row.includes(help);
      assert.ok(screen.rows().some(listed), help);
    }
    await screen.press("q");
    await screen.shows("[This phase]");
  }, { columns: 140, rows: 150 }));
