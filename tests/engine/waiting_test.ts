import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { redactor } from "../../lib/agents/redactor.ts";
import { CommandProgress } from "../../lib/engine/command_progress.ts";
import { lockFolder } from "../../lib/store/folders.ts";
import { runningCommands } from "../../lib/store/running_commands.ts";
import { Lock } from "../../lib/system/lock.ts";
import { sanitize } from "../../lib/text/sanitize.ts";
import { Narrator } from "../../lib/ui/plain/summary.ts";
import { givenCalculator, SECRET } from "../support/calculator.ts";
import { scenario, until } from "../support/scene.ts";
import { documentStep, given } from "../support/scripted.ts";
import { PLAIN } from "../ui/support/states.ts";

const KEY = "k3y-0f-the-pr0vider";

/** A test of a command in a run whose lock is held. `pass` lets so many seconds go by. */
function withCommand(name, about, body) {
  Deno.test(name, () => {
    const home = mkdtempSync(join(tmpdir(), "gatehouse-test-"));
    const dir = join(home, "runs/repo/run");
    mkdirSync(dir, { recursive: true });
    const [lock, events, mask] = [Lock.take(lockFolder(dir)), [], redactor([KEY])];
    const run = { dir, clean: (text) => mask(sanitize(text)), emit: (event) => events.push(event) };
    let now = Date.now();
    const progress = new CommandProgress(run, { step: "build", command: "make test", ...about }, now);
    const pass = (seconds) => progress.refresh(now += seconds * 1000);
    try {
      body({ dir, lock, events, progress, pass, end: () => progress.end(now) });
    } finally {
      progress.end();
      lock.release();
      rmSync(home, { recursive: true });
    }
  });
}

withCommand("a running command's last lines are stored as they may be shown, until it ends", {}, (it) => {
  const long = `${"\x1b[0m".repeat(1021)} ${KEY} and on`;
  const printed = ["\x1b]0;title\x07\x1b[31mred", "", `key ${KEY}`, "10%\r50%\r", `${"x".repeat(235)}${KEY}`, long];
  for (const line of [..."abcdef", ...printed]) it.progress.add(line);
  it.pass(1);
  assert.deepEqual(
    runningCommands(it.dir).map(({ lines }) => lines),
    [["d", "e", "f", "red", "key [redacted]", "50%", `${"x".repeat(235)}[reda…`, " …"]],
  );
  it.end();
  assert.deepEqual([runningCommands(it.dir), it.events], [[], []]);
});

withCommand("the commands of an engine that has died are not shown", {}, ({ dir, lock, pass }) => {
  pass(1);
  assert.equal(runningCommands(dir).length, 1);
  lock.release();
  assert.deepEqual(runningCommands(dir), []);
});

withCommand("an hour of output is a few events, which repeat no line", {}, ({ events, progress, pass, end }) => {
  for (let second = 1; second <= 3600; second++) {
    if (second <= 11) progress.add(`line ${second}`);
    pass(1);
  }
  end();
  const told = events.flatMap((event) => new Narrator(PLAIN).lines({ ...event, at: new Date().toISOString() }));
  assert.equal(events.length, 17);
  assert.deepEqual([...told.slice(0, 7), told.at(-1)].map((line) => line.slice("00:00:00 [build] ".length)), [
    "· still running after 10s: make test",
    "│ line 8",
    "│ line 9",
    "│ line 10",
    "· still running after 20s: make test",
    "│ line 11",
    "· still running after 40s: make test",
    "· took 1h 0m: make test",
  ]);
});

withCommand("a hidden command shows only its time", { hidden: true }, ({ dir, events, progress, pass }) => {
  progress.add("expected 42");
  pass(10);
  assert.deepEqual([runningCommands(dir)[0].lines, events[0].lines], [null, []]);
});

/** A command that prints, and then waits until the test lets it go on. */
const held = (name) => `echo "at ${name}"; until [ -e "$OUT/${name}" ]; do sleep 0.05; done`;

scenario("status shows the phase and the command at work, and the panel the time without the waits", async (scene) => {
  const phases = [
    documentStep("doc", { checkpoint: false }),
    { id: "lint", run: held("lint") },
    documentStep("more", { checkpoint: false }),
  ];
  given(scene, "good", { phases, workspace: { setup: held("setup") } });
  const run = scene.start(["run", "a goal"]);
  const shows = (pattern) => until(async () => pattern.test((await scene.start(["status"]).done).stdout));
  await shows(/^setup echo "at setup".* \d+s\n│ at setup$/m);
  scene.write({ setup: "" }, scene.out);
  await shows(/✓ doc[^]*● lint[^]*^│ at lint$/m);
  assert.equal((await scene.state()).current_phase, "lint");
  scene.write({ lint: "" }, scene.out);
  await run.done;
  const first = await scene.state();
  assert.equal(first.waiting.panel.total_ms, first.elapsed_ms);
  assert.ok(first.elapsed_ms - first.waiting.panel.duration_ms >= 250, "set-up counts for the run only");

  await scene.exits(3, ["approve"]);
  const { elapsed_ms, updated_at, waiting, checkpoints } = await scene.state();
  const since = Date.parse(updated_at) - Date.parse(checkpoints[1].decided_at);
  assert.equal(waiting.panel.duration_ms, elapsed_ms);
  assert.ok(elapsed_ms > first.elapsed_ms && elapsed_ms <= first.elapsed_ms + since, "the wait does not count");
});

scenario("nothing is shown of a command in a checkout that has held sealed tests", async (scene) => {
  // Each command prints the sealed source if it finds it, and waits until the test has seen it at work.
  const telling = `cat test/sealed.sh; [ ! -e test/sealed.sh ] || { ${held("seen")}; rm "$OUT/seen"; }`;
  const steps = ["seal", "build", "validate"].map((id) => ({ id, uses: id }));
  givenCalculator(scene, "build-1) build right ;;", {
    phases: [{ id: "all", checkpoint: false, steps }],
    workspace: { teardown: telling },
    limits: { mutation: 0 },
  });
  scene.write({ sealed: `${scene.read("sealed", scene.out)}${held("seen")}; rm "$OUT/seen"\n` }, scene.out);
  const run = scene.start(["run", "add numbers"]);
  const dir = await until(async () => (await scene.state().catch(() => null))?.run_dir);
  const seen = new Map();
  let isOver = false;
  run.done.then(() => isOver = true);
  await until(() => {
    for (const command of runningCommands(dir).filter(({ since }) => !seen.has(since))) {
      seen.set(command.since, command);
      if (/sealed/.test(command.command)) scene.write({ seen: "" }, scene.out);
    }
    return isOver;
  });
  const hidden = [...seen.values()].filter(({ lines }) => lines === null).map(({ command }) => command.slice(0, 18));
  assert.deepEqual(new Set(hidden), new Set(["the sealed tests", "cat test/sealed.sh"]));
  assert.doesNotMatch(JSON.stringify([...seen]) + run.output(), new RegExp(`${SECRET}|"at seen"\\]`));
});
