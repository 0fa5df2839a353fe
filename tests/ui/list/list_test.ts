import assert from "node:assert/strict";
import { showRuns } from "../../../lib/ui/screen.ts";
import { FakeRun } from "../support/fake_run.ts";
import { ctrl, KEYS, onTerminal } from "../support/headless.ts";
import { failed, running, waiting } from "../support/states.ts";

function onList(states, body) {
  const list = {
    refusal: null,
    pipelines: ["full", "express", "quick"],
    runs: () => [...states],
    open: (id) => new FakeRun(states.find(({ run_id }) => run_id === id)),
    start({ goal, pipeline, queue }) {
      if (list.refusal) return Promise.reject(new Error(list.refusal));
      states.push(running({ goal, mode: pipeline ?? "full", run_id: "new-1", status: queue ? "queued" : "running" }));
      return Promise.resolve(list.open("new-1"));
    },
  };
  return onTerminal((terminal) => showRuns(list, { ascii: false }, terminal), (...given) => body(...given, list));
}

Deno.test("the list opens a run, and leaving that comes back to it", () =>
  onList([waiting(), { ...failed(), run_id: "login-11aa", goal: "Fix the login" }], async (screen, left) => {
    await screen.shows(
      /▸ rate-limiter-4f2a +◆ waiting +medium +0 +\$0.12/,
      /login-11aa +✗ failed +\$0.12 +Fix the login/,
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

Deno.test("at 80 columns the list still says all that decides which run to open", () => {
  const run = waiting({ run_id: "add-a-rate-limiter-to-the-4f2a9c" });
  const delivery = { ...run.delivery, outlook: { is: "conflicts" } };
  const listed = { ...run, size: { files: 9, added: 1212, removed: 340 }, delivery };
  const queued = running({ run_id: "next-1", status: "queued", queue: { after: run.run_id, admitted: false } });
  return onList([listed, queued], async (screen) => {
    await screen.shows(/add-a-rate\S* +◆ waiting +medium +0 +\+1212 -340 +\$0.12 +conflicts/, "1 queued");
    await screen.press("j");
    await screen.shows(`when run ${run.run_id} has been delivered`);
  });
});

Deno.test("the mark stays on its run when the list changes", () => {
  const states = [running()];
  return onList(states, async (screen) => {
    states.unshift(waiting({ run_id: "other-1" }));
    await screen.shows("other-1", "▸ rate-limiter-4f2a");
  });
});

Deno.test("leaving a run that was started from the list leaves the mark on it", () =>
  onList([waiting()], async (screen) => {
    await screen.press("n", "Add a cache", KEYS.enter);
    await screen.shows("Activity");
    await screen.press("q");
    await screen.shows("▸ new-1");
  }));

Deno.test("an empty list asks for a goal and a pipeline, and keeps them if the run cannot start", () => {
  const states = [];
  return onList(states, async (screen, _, list) => {
    list.refusal = "No agent was found on PATH.";
    await screen.press("Add a cache", KEYS.enter);
    await screen.shows("no runs yet", "✗ No agent was found on PATH.", "Add a cache");
    list.refusal = null;
    await screen.press("\t", "\t");
    await screen.shows("Pipeline: express");
    await screen.press(KEYS.enter);
    await screen.shows("Activity", "running");
    assert.deepEqual(states.map(({ goal, mode }) => [goal, mode]), [["Add a cache", "express"]]);
  });
});

Deno.test("a run that is queued from the list leaves the person on the list", () =>
  onList([waiting()], async (screen) => {
    await screen.press("n", "Add a cache", ctrl("t"));
    await screen.shows("Start: from the queue", "Ctrl-T queue");
    await screen.press(KEYS.enter);
    await screen.shows(/▸ new-1 +○ queued/, "when a place is free");
  }));

Deno.test("when the selected run has been delivered, the next that waits is selected", () => {
  const states = ["a-1", "b-1", "c-1"].map((run_id) => waiting({ run_id, delivery: true }));
  const deliver = (index) => states.push({ ...states.splice(index, 1)[0], status: "delivered", waiting: null });
  return onList(states, async (screen) => {
    await screen.press("j", KEYS.enter);
    await screen.shows("CHECKPOINT 5");
    deliver(1);
    await screen.press("q");
    await screen.shows("▸ c-1", "Run b-1 was delivered.");
    deliver(1);
    await screen.shows("▸ a-1");
    deliver(0);
    await screen.shows("▸ a-1", "No other run waits.");
  });
});

Deno.test("the list says with which waiting run the selected one conflicts", () =>
  onList(
    [{ ...waiting(), conflicts_with: [{ run_id: "other-1", paths: ["a.ts"] }] }],
    (screen) => screen.shows("run conflict", "! It conflicts with run other-1 in a.ts."),
  ));
