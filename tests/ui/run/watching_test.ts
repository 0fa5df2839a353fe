import assert from "node:assert/strict";
import { SCROLLBACK } from "../../../lib/ui/run/activity.ts";
import { until } from "../../support/scene.ts";
import { FakeRun } from "../support/fake_run.ts";
import { ctrl, KEYS, onScreen } from "../support/headless.ts";
import { cutoffAndRepair, event, failed, running, waiting } from "../support/states.ts";

const said = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, index) => event("text", { step: "arch", text: `line ${from + index}.` }));

Deno.test("a running run shows its header, its rail, its activity and the keys that work", () =>
  onScreen(new FakeRun(running(), cutoffAndRepair("arch").slice(0, 4)), async (screen) => {
    await screen.shows("Add a rate limiter to the public API", "running", "full · opencode local/qwen3");
    await screen.shows(/2m 4\ds · 12\.3k tokens · \$0\.12/, /✓ PRD +2m 14s/, /● arch +3\ds/, "○ Build", /█+░+ 1\/6/);
    await screen.shows("I will read the router first.", "› read src/router.ts", "+ wrote .gatehouse/PRD.md");
    assert.match(screen.rows().at(-1), /Ctrl-C stop .* q leave/);
    assert.doesNotMatch(screen.rows().at(-1), /choose|edit|resume/);
  }));

Deno.test("a recovery stays in sight with its checklist until the step ends", async () => {
  const run = new FakeRun(running(), [...cutoffAndRepair("arch"), ...said(1, 100)]);
  await onScreen(run, async (screen) => {
    await screen.shows("line 100.", "cut off (length) · 3 of 3 artifacts fresh · 2 findings · repair 1/2");
    await screen.shows("✗ .gatehouse/PRD.md", "✓ $ make lint");
    run.emit(event("step", { step: "arch", status: "done" }));
    await screen.lacks("repair 1/2");
  }, { columns: 140, rows: 40 });
});

Deno.test("an earlier phase's checklist is not shown as that of the work in hand", () =>
  onScreen(new FakeRun(running(), cutoffAndRepair("prd")), async (screen) => {
    await screen.shows("Phases", "repair 1/2");
    assert.doesNotMatch(screen.text(), /Contract/);
  }, { columns: 140, rows: 40 }));

Deno.test("a rate limit counts down", async () => {
  const state = running();
  state.phases[1].steps[0].waits = [{ step: "arch", until: new Date(Date.now() + 50_000).toISOString() }];
  await onScreen(new FakeRun(state), async (screen) => {
    const left = () => Number(/provider busy · going on in (\d+)s/.exec(screen.text())[1]);
    const first = left();
    await until(() => left() < first);
  });
});

Deno.test("activity that is scrolled back stays put while more arrives, until G follows it again", async () => {
  const run = new FakeRun(running(), said(1, 100));
  await onScreen(run, async (screen) => {
    await screen.press("b", KEYS.up);
    await screen.shows("line 63.", "line 81.", "scrolled back");
    run.emit(...said(101, 200));
    run.current = running({ goal: "A newer state" });
    await screen.shows("A newer state", "line 63.", "line 81.");
    await screen.press("G");
    await screen.shows("line 200.");
    await screen.press("a", "/", ..."line 7.", KEYS.enter);
    await screen.shows("│ line 7.", "1 of 1");
  });
});

Deno.test("scrollback is bounded", () =>
  onScreen(new FakeRun(running(), said(1, SCROLLBACK + 500)), async (screen) => {
    await screen.press("g");
    assert.match(screen.rows()[3], /line 501\./);
  }));

Deno.test("only rows that changed are written, and nothing while a run waits", async () => {
  const run = new FakeRun(waiting());
  await onScreen(run, async (screen) => {
    const { state } = run;
    let polls = 0;
    run.state = () => (polls++, state());
    screen.output = "";
    await until(() => polls > 7);
    assert.equal(screen.output, "");
    await screen.press("j");
    assert.equal(screen.output.split("\x1b[2K").length - 1, 2, "the choices and their explanation");
  });
});

Deno.test("q leaves without touching the run", async () => {
  const run = new FakeRun(running());
  await onScreen(run, async (screen, left) => {
    await screen.press("q");
    await left;
    assert.deepEqual([run.calls, screen.isOpen], [[], false]);
  });
});

Deno.test("Ctrl-C offers to stop the run, and stops it only when that is confirmed", async () => {
  const run = new FakeRun(running());
  await onScreen(run, async (screen, left) => {
    await screen.press(ctrl("c"));
    await screen.shows("Stop the run?");
    await screen.press("n");
    await screen.lacks("Stop the run?");
    assert.deepEqual(run.calls, []);
    await screen.press(ctrl("c"), "y");
    await left;
    assert.deepEqual(run.calls, ["stop"]);
  });
});

Deno.test("a dead engine is shown, and r resumes the run", async () => {
  const run = new FakeRun(running());
  await onScreen(run, async (screen) => {
    run.current = running({ status: "interrupted" });
    await screen.shows("! interrupted", "The engine is not running", "r Resume");
    await screen.press("r");
    assert.deepEqual(run.calls, ["resume"]);
  });
});

Deno.test("a failed step shows its findings and the agent's last words, and offers resume, edit or leave", () =>
  onScreen(new FakeRun(failed()), async (screen) => {
    await screen.shows(
      "failed at step prd",
      '.gatehouse/PRD.md:3: found "## Scope"',
      "I believe the headings are right",
    );
    await screen.shows(/r Resume +e Edit an artifact +q Leave/);
  }));

Deno.test("a run's end leaves the screen only if that was asked for", async () => {
  const delivered = running({ status: "delivered" });
  delivered.delivery.commit = "abc1234";
  const run = new FakeRun(running());
  await onScreen(run, (_, left) => (run.current = delivered, left), { leaveWhenFinished: true });
  await onScreen(run, (screen) => screen.shows("was delivered", "Merged into main as abc1234."));
});

Deno.test("an error while following a run closes the terminal and reaches the caller", async () => {
  const run = new FakeRun(running());
  await onScreen(run, async (screen, left) => {
    run.state = () => assert.fail("state.json is damaged");
    await assert.rejects(left, /state.json is damaged/);
    assert.equal(screen.isOpen, false);
  });
});

Deno.test("slow commands share a pane with their times and last lines, which goes when they end", async () => {
  const run = new FakeRun(running(), [
    event("progress", { step: "arch", command: "make", elapsed_ms: 10_000, lines: ["old"] }),
  ]);
  const since = new Date(Date.now() - 70_000).toISOString();
  run.running = [
    { step: "arch", command: "make", since, lines: [..."12345678"].map((it) => `unit ${it}`) },
    { step: "seal", command: "the sealed tests", since, lines: null },
  ];
  await onScreen(run, async (screen) => {
    await screen.shows(/arch make +1m 1\ds/, "│ unit 8", /seal the sealed tests +1m 1\ds/, "its output is hidden");
    assert.doesNotMatch(screen.text(), /unit 1|│ old/);
    run.running = [];
    run.emit(event("progress", { step: "arch", command: "make", elapsed_ms: 75_000, lines: [], ended: true }));
    await screen.shows("took 1m 15s: make");
    await screen.lacks("unit 8");
  });
});

Deno.test("the header has the time worked, and a panel that is about less gives both", () => {
  const created_at = new Date(Date.now() - 9 * 3600_000).toISOString();
  const state = waiting({ created_at, elapsed_ms: 165_000, panel: { total_ms: 165_000 } });
  return onScreen(
    new FakeRun(state),
    (screen) => screen.shows("2m 45s · 12.3k tokens", "Duration: 2m 14s for these steps, 2m 45s for the whole run"),
  );
});
