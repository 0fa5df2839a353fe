import assert from "node:assert/strict";
import { FakeRun } from "../support/fake_run.ts";
import { KEYS, onScreen, pasted } from "../support/headless.ts";
import { running, waiting } from "../support/states.ts";

function asking(state) {
  const questions = ["Which dialect?", "Which port?"].map((question, index) => (
    { id: index + 1, step: "seal", question, options: ["the usual", "another"], answer: null, pending: false }
  ));
  const run = new FakeRun({ ...state, questions });
  run.answer = (id, answer) => {
    run.calls.push([id, answer]);
    const questions = run.current.questions.map((it) => it.id === id ? { ...it, answer } : it);
    run.current = { ...run.current, questions };
    return Promise.resolve();
  };
  return run;
}

Deno.test("while the run works a digit answers the question that is shown, and one key too many answers nothing", async () => {
  const run = asking(running());
  await onScreen(run, async (screen) => {
    await screen.shows("Which dialect?", "1 the usual (assumed)", "0 of 2 answered");
    await screen.press("2");
    await screen.shows("Which port?", "1 of 2 answered");
    await screen.press("c", pasted("8080"), KEYS.enter);
    await screen.shows("That was the last question", "2 of 2 answered");
    await screen.press("j", "1", "k");
    await screen.shows("Which port?", "8080 ✓");
    assert.deepEqual(run.calls, [[1, "another"], [2, "8080"]]);
  });
});

Deno.test("at a checkpoint Q opens the questions, where a digit decides no checkpoint", async () => {
  const run = asking(waiting());
  await onScreen(run, async (screen) => {
    await screen.shows("Which dialect?", "Q answers");
    await screen.press("Q");
    await screen.shows("1 the usual (assumed)");
    await screen.press("1");
    await screen.shows("1 of 2 answered");
    assert.deepEqual(run.calls, [[1, "the usual"]]);
  });
});

Deno.test("Tab aims a question to the agents at one step", async () => {
  const state = structuredClone(waiting());
  const steps = state.phases.flatMap(({ steps }) => steps).slice(0, 2);
  for (const step of steps) step.feedback = "usual";
  const run = new FakeRun(state);
  run.ask = (question, _stop, step) => Promise.resolve(`${step} was asked ${question}`);
  await onScreen(run, async (screen) => {
    await screen.press("A", "\t", pasted("why?"), KEYS.enter);
    await screen.shows(`${steps[0].id} was asked why?`);
  });
});

for (const state of [running(), waiting()]) {
  Deno.test(`a question that is longer than the screen can be read to its last option (${state.status})`, async () => {
    const run = asking(state);
    const words = (first) => `${first} ${"and so on ".repeat(90)}end of ${first}.`;
    Object.assign(run.current.questions[0], { question: words("Why"), options: [words("This"), words("That")] });
    await onScreen(run, async (screen) => {
      await screen.shows("Why and so on", /↓ \d+ more lines/);
      await screen.press("Q");
      await screen.shows("more lines (PgDn)");
      await screen.press(...Array(5).fill(KEYS.pageDown));
      await screen.shows("That.", "↑ PgUp");
      await screen.press("\x1b[5~");
      await screen.shows("more lines (PgDn)");
      await screen.press("2");
      await screen.shows("Which port?");
    });
  });
}
