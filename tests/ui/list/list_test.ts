import assert from "node:assert/strict";
import { showRuns } from "../../../lib/ui/screen.ts";
import { FakeRun } from "../support/fake_run.ts";
import { KEYS, onTerminal } from "../support/headless.ts";
import { failed, running, waiting } from "../support/states.ts";

function onList(states, body) {
  const list = {
    refusal: null,
    runs: () => [...states],
    open: (id) => new FakeRun(states.find(({ run_id }) => run_id === id)),
    start(goal) {
      if (list.refusal) return Promise.reject(new Error(list.refusal));
      states.push(running({ goal, run_id: "new-1" }));
      return Promise.resolve(list.open("new-1"));
    },
  };
  return onTerminal((terminal) => showRuns(list, { ascii: false }, terminal), (...given) => body(...given, list));
}

Deno.test("the list opens a run, and leaving that comes back to it", () =>
  onList([waiting(), { ...failed(), run_id: "login-11aa", goal: "Fix the login" }], async (screen, left) => {
    await screen.shows(
      /▸ rate-limiter-4f2a +◆ waiting/,
      /login-11aa +✗ failed +prd +2m +Fix the login/,
      "6 user stories",
    );
    await screen.press("j", KEYS.enter);
    await screen.shows("Run login-11aa failed at step prd");
    await screen.press("q");
    await screen.shows("▸ login-11aa");
    await screen.press("?");
    await screen.shows("type the goal of a new run");
    await screen.press("q", "q");
    await left;
  }));

Deno.test("the mark stays on its run when the list changes", () => {
  const states = [running()];
  return onList(states, async (screen) => {
    states.unshift(waiting({ run_id: "other-1" }));
    await screen.shows("other-1", "▸ rate-limiter-4f2a");
  });
});

Deno.test("an empty list asks for a goal, and keeps it if the run cannot start", () => {
  const states = [];
  return onList(states, async (screen, _, list) => {
    list.refusal = "No agent was found on PATH.";
    await screen.press("Add a cache", KEYS.enter);
    await screen.shows("no runs yet", "✗ No agent was found on PATH.", "Add a cache");
    list.refusal = null;
    await screen.press(KEYS.enter);
    await screen.shows("Activity", "running");
    assert.deepEqual(states.map(({ goal }) => goal), ["Add a cache"]);
  });
});
