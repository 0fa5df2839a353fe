import assert from "node:assert/strict";
import { FakeRun } from "../support/fake_run.ts";
import { KEYS, onScreen, pasted } from "../support/headless.ts";
import { FINDING, running, waiting } from "../support/states.ts";

/** The decisions that `keys` make at a checkpoint. */
async function decisions(keys, state = waiting()) {
  const run = new FakeRun(state);
  await onScreen(run, (screen) => screen.press(...keys));
  return run.calls.map(({ choice }) => choice);
}

Deno.test("a checkpoint shows the double-lined panel, four choices and the start of its artifact", () =>
  onScreen(new FakeRun(waiting()), async (screen) => {
    await screen.shows(/╔═{78}╗/, /║ {2}📋 +CHECKPOINT 1 — PRD Complete +║/, "6 user stories", "Duration: 2m 14s");
    await screen.shows(/1 ✅ +Approve +2 📝 +Modify +3 ⏭️ +Skip remaining +4 🛑 +Abort/, "Limit each API key");
  }));

Deno.test("a choice is made by its number, or by marking it and pressing Enter", async () => {
  assert.deepEqual(await decisions(["1"]), ["approve"]);
  assert.deepEqual(await decisions(["3"]), ["skip"]);
  assert.deepEqual(await decisions([KEYS.enter]), ["approve"]);
  assert.deepEqual(await decisions(["j", KEYS.down, KEYS.enter]), ["skip"]);
  assert.deepEqual(await decisions(["k", KEYS.up, KEYS.enter]), ["skip"]);
  assert.deepEqual(await decisions(["5", "0", "y", "j"]), []);
});

Deno.test("Abort, Reject and the merge need a y", async () => {
  const delivery = () => waiting({ delivery: true });
  assert.deepEqual(await decisions(["4", KEYS.enter, "4", "n", "y"]), []);
  assert.deepEqual(await decisions(["4", "y"]), ["abort"]);
  assert.deepEqual(await decisions(["1", KEYS.enter, "1", KEYS.esc], delivery()), []);
  assert.deepEqual(await decisions(["1", "y"], delivery()), ["approve"]);
  assert.deepEqual(await decisions(["4", "y"], delivery()), ["reject"]);
});

Deno.test("at Delivery, Skip is disabled and says why, and the merge names its branch", async () => {
  const run = new FakeRun(waiting({ delivery: true }));
  await onScreen(run, async (screen) => {
    await screen.press("3");
    await screen.shows(
      "Skip remaining (disabled)",
      "Reject",
      "Delivery cannot be skipped",
      "What is merged",
      "src/router.ts",
    );
    await screen.press("1");
    await screen.shows("Merge this work into main?");
    assert.deepEqual(run.calls, []);
  });
});

Deno.test("approving work that conflicts says that it cannot land, and which key resolves that", () => {
  const state = waiting({ delivery: true });
  state.delivery = { ...state.delivery, outlook: { is: "conflicts", tip: "d".repeat(40), conflicts: ["a.ts"] } };
  return onScreen(new FakeRun(state), async (screen) => {
    await screen.press("1");
    await screen.shows("cannot land. Press n, then u");
  });
});

Deno.test("pasted text chooses nothing, whether or not the terminal marks it", async () => {
  assert.deepEqual(await decisions([pasted("1"), pasted("\r"), "1 thing\r", "4", pasted("y"), "yyyy"]), []);
});

Deno.test("keys typed before the panel appeared choose nothing, even if they arrive after it", async () => {
  const run = new FakeRun(running());
  await onScreen(run, async (screen) => {
    screen.typeAhead = "1";
    screen.delayed = [];
    run.current = waiting();
    await screen.shows("CHECKPOINT 1");
    await screen.press("1", KEYS.enter);
    assert.deepEqual(run.calls, []);
    screen.send(screen.delayed.join(""));
    screen.delayed = null;
    await screen.press("3");
    assert.deepEqual(run.calls, [{ choice: "skip", presentation: 1 }]);
  });
});

Deno.test("a panel that appeared behind a reader is not answered by the keys that close it", async () => {
  const run = new FakeRun(running());
  await onScreen(run, async (screen) => {
    await screen.press("v");
    run.files[".gatehouse/PRD.md"] = "# The final text";
    run.current = waiting();
    await screen.shows("waiting at checkpoint 1", "The final text");
    await screen.press("q1");
    await screen.shows("CHECKPOINT 1");
    assert.deepEqual(run.calls, []);
  });
});

Deno.test("a confirmation is withdrawn when its checkpoint is answered elsewhere", async () => {
  const run = new FakeRun(waiting());
  await onScreen(run, async (screen) => {
    await screen.press("4");
    run.current = waiting({ presentation: 2, panel: { title: "Design Complete" } });
    await screen.shows("Design Complete");
    await screen.press("y", KEYS.enter);
    assert.deepEqual(run.calls, [{ choice: "approve", presentation: 2 }]);
  });
});

Deno.test("a refused decision says why, and the panel stays", async () => {
  const run = new FakeRun(waiting());
  run.refusal = "Another process holds this run.";
  await onScreen(run, async (screen) => {
    await screen.press("1");
    await screen.shows("✗ Another process holds this run.", "CHECKPOINT 1", "1-4 choose");
  });
});

const CROWDED = {
  rows: Array.from(
    { length: 30 },
    (_, index) => ({ label: "Row", value: `number ${index + 1}. ` + "more ".repeat(40) }),
  ),
  flags: Array.from(
    { length: 7 },
    (_, index) => ({ kind: "concern", path: "", message: `${index} ` + "why ".repeat(90) }),
  ),
  findings: [FINDING],
  notes: ["The seal is not enforced."],
  confidence: { level: "low", reasons: Array(20).fill("a reason") },
  criteria: [{ id: "1", text: "It limits", tests: ["limits"], status: "proved" }],
  survivors: [{ path: "src/router.ts", line: 1, mutant: "the statement is deleted" }],
};

Deno.test("a crowded panel fits 80x24 with its choices, and f has the rest", () =>
  onScreen(new FakeRun(waiting({ delivery: true, panel: CROWDED })), async (screen) => {
    await screen.shows(
      "Artifacts:",
      "✗ .gatehouse/PRD.md",
      "and 6 more (f shows all)",
      /╚═{78}╝/,
      "Reject",
      "1-4 choose",
    );
    assert.doesNotMatch(screen.text(), /PgDn/);
    await screen.press("f", "/", ..."limits", KEYS.enter);
    await screen.shows("✓ 1. It limits (proved: limits)", "src/router.ts:1: no test fails if the statement is deleted");
  }));

Deno.test("a line that no test holds is a note in the diff, and y makes it a comment", () =>
  onScreen(new FakeRun(waiting({ delivery: true, panel: { survivors: CROWDED.survivors } })), async (screen) => {
    await screen.press("d");
    await screen.shows("src/router.ts");
    await screen.press("n");
    await screen.shows("No test holds this line");
    await screen.press("y");
    await screen.shows("1 comment to send");
  }));

Deno.test("under a question, a crowded panel keeps its confidence in sight and pages to its end", () =>
  onScreen(new FakeRun(waiting({ delivery: true, panel: CROWDED })), async (screen) => {
    await screen.press("1");
    await screen.shows("Merge this work into main?", "Confidence:", "PgDn");
    await screen.press(KEYS.pageDown);
    await screen.shows("Merge this work into main?", "↑ PgUp");
  }));
