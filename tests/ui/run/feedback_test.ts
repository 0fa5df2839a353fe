import assert from "node:assert/strict";
import { FakeRun } from "../support/fake_run.ts";
import { ctrl, KEYS, onScreen, pasted } from "../support/headless.ts";
import { waiting } from "../support/states.ts";

/** The feedback that `keys`, pressed in the box, send. */
async function sent(...keys) {
  const run = new FakeRun(waiting());
  await onScreen(run, (screen) => screen.press("2", ...keys));
  return run.calls.map(({ feedback }) => feedback);
}

Deno.test("Enter sends feedback, and Alt-Enter and Ctrl-J add lines", async () => {
  assert.deepEqual(await sent(..."q1", "\x1b\r", "b", ctrl("j"), "c", KEYS.enter), ["q1\nb\nc"]);
  assert.deepEqual(await sent(" ", KEYS.enter), []);
});

Deno.test("the usual readline keys edit feedback, by grapheme", async () => {
  assert.deepEqual(await sent("one two", ctrl("w"), ctrl("a"), ctrl("y"), " ", KEYS.enter), ["two one"]);
  assert.deepEqual(await sent("one two", "\x1bb", ctrl("k"), ctrl("b"), ctrl("b"), ctrl("d"), KEYS.enter), ["on"]);
  assert.deepEqual(await sent("gone", ctrl("u"), "a", pasted("👩‍👩‍👧"), "\x7f", "日", KEYS.enter), ["a日"]);
  assert.deepEqual(await sent("ab", ctrl("j"), "c", KEYS.up, "-", KEYS.enter), ["a-b\nc"]);
});

Deno.test("a paste is inserted whole and sends nothing", async () => {
  assert.deepEqual(await sent(pasted("one\rtwo\r")), []);
  assert.deepEqual(await sent(pasted("one\r\x1b[31mtwo"), KEYS.enter), ["one\ntwo"]);
  assert.deepEqual(await sent("unmarked\rpaste", KEYS.enter), ["unmarked\npaste"]);
});

Deno.test("feedback survives Esc and a refusal, and is cleared once it is accepted", async () => {
  const run = new FakeRun(waiting());
  await onScreen(run, async (screen) => {
    await screen.press("2", "use one table", KEYS.esc);
    await screen.lacks("use one table");
    run.refusal = "The disk is full.";
    await screen.press("2", KEYS.enter);
    await screen.shows("The disk is full.", "use one table");
    run.refusal = null;
    await screen.press(KEYS.enter);
    await screen.shows("running");
    assert.deepEqual(run.calls, [{ choice: "modify", feedback: "use one table", presentation: 1 }]);
    run.current = waiting({ presentation: 2 });
    await screen.shows("CHECKPOINT 1");
    await screen.press("2");
    await screen.shows("What should change?");
  });
});

Deno.test("feedback for a checkpoint that was answered elsewhere does not answer the next", async () => {
  const run = new FakeRun(waiting());
  await onScreen(run, async (screen) => {
    await screen.press("2", "step ");
    run.current = waiting({ presentation: 2 });
    await screen.shows("answered elsewhere");
    await screen.press("1", KEYS.enter);
    await screen.shows("step 1", "Not sent");
    assert.deepEqual(run.calls, []);
  });
});

Deno.test("Tab aims feedback at one step of a phase that has several", async () => {
  const run = new FakeRun({ ...waiting(), current_phase: "design" });
  await onScreen(run, async (screen) => {
    await screen.press("2", "x", KEYS.tab, KEYS.tab);
    await screen.shows("Feedback for step seal");
    await screen.press(KEYS.enter);
    assert.deepEqual(run.calls, [{ choice: "modify", feedback: "x", step: "seal", presentation: 1 }]);
  });
});

Deno.test("Shift-Space and Shift-Enter, as extended keys, part words and send nothing", async () => {
  const run = new FakeRun(waiting());
  await onScreen(run, async (screen) => {
    await screen.press("2", ..."one", "\x1b[32;2u", ..."two", "\x1b[27;2;13~", ..."six", KEYS.enter);
    await screen.shows("Activity");
    assert.equal(run.calls[0].feedback, "one two\nsix");
  });
});
