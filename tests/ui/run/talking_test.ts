import assert from "node:assert/strict";
import { GatehouseError } from "../../../lib/errors.ts";
import { FakeRun } from "../support/fake_run.ts";
import { KEYS, onScreen, pasted } from "../support/headless.ts";
import { failed, running, waiting } from "../support/states.ts";

Deno.test("i steers a running or a failed run, and keeps the text if that is refused", async () => {
  for (const state of [running, failed]) {
    const run = new FakeRun(state());
    run.refusal = "No agent is at work.";
    await onScreen(run, async (screen) => {
      await screen.press("i", pasted("leave the parser alone"), KEYS.enter);
      await screen.shows("No agent is at work.", "leave the parser alone");
      run.refusal = null;
      await screen.press(KEYS.enter);
      await screen.lacks("leave the parser alone");
      assert.deepEqual(run.calls, [{ steer: "leave the parser alone" }]);
    });
  }
});

Deno.test("the person reads on while the agent answers, cannot decide meanwhile, and keeps a question that fails", async () => {
  const run = new FakeRun(waiting());
  let answer = Promise.withResolvers();
  run.ask = () => answer.promise;
  await onScreen(run, async (screen) => {
    await screen.press("A", pasted("why 100?"), KEYS.enter);
    await screen.shows("why 100?", "Waiting for the answer");
    await screen.press("q", "1");
    await screen.shows("still answering");
    answer.resolve("The **free** plan says so.");
    await screen.shows("The agent has answered");
    await screen.press("A");
    await screen.shows("The free plan says so.");

    answer = Promise.withResolvers();
    await screen.press("A", pasted("and teams?"), KEYS.enter);
    answer.reject(new GatehouseError("The model server is down."));
    await screen.shows("The model server is down.");
    await screen.press("A");
    await screen.shows(/Ask .*\n.*and teams\?/);
    assert.deepEqual(run.calls, []);
  });
});

Deno.test("P shows the prompts from the last one back", () => {
  const run = new FakeRun(waiting());
  run.prompts = () => ["prd-1", "prd-2"].map((title) => ({ title, read: () => `This was sent as ${title}.` }));
  return onScreen(run, async (screen) => {
    await screen.press("P");
    await screen.shows("This was sent as prd-2.");
    await screen.press("h");
    await screen.shows("[prd-1]", "This was sent as prd-1.");
  });
});

Deno.test("a comment is edited, deleted and brought back, and a cancelled one returns after the review was left", () => {
  const run = new FakeRun(waiting());
  const texts = () => run.comments.list().map(({ text }) => text);
  return onScreen(run, async (screen) => {
    await screen.press("v");
    await screen.shows("n next note");
    await screen.press("n", "c", pasted("No"), KEYS.esc, "q", "v");
    await screen.shows("c answer");
    await screen.press("c", KEYS.enter, "c", pasted(", never"), KEYS.enter);
    assert.deepEqual(texts(), ["No, never"]);
    await screen.press("x");
    assert.deepEqual(texts(), []);
    await screen.press("U");
    await screen.shows("No, never", "1 comment to send");
    await screen.press("q", "3");
    await screen.shows("1 comment has not been sent. Approve all the same?");
  });
});
