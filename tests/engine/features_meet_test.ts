// Where features meet: work must not be lost, and nothing may land that was not shown and checked.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { givenCalculator } from "../support/calculator.ts";
import { atDelivery, start } from "../support/delivery.ts";
import { scenario, until } from "../support/scene.ts";
import { given, panelText, promptOf, reconfigure, turns } from "../support/scripted.ts";

const PAUSE = '{ touch "$OUT/paused"; until [ -e "$OUT/on" ]; do sleep 0.05; done; }';
const REPORT = 'put .gatehouse/BUILD.md "# Summary\\n\\nDone.\\n\\n# Tests\\n\\nAll.\\n"';
const phase = (id, steps, more = {}) => ({
  id,
  checkpoint: false,
  steps: steps.map((step) => step.run || step.uses ? step : { prompt: "Do it.", ...step }),
  ...more,
});
const lanes = (a = {}) => phase("lanes", [{ id: "a", ...a }, { id: "b" }], { parallel: true });

/** Saves a file in the worktree while the command is paused, and gives what that then prints. */
async function editDuring(scene, args, path) {
  const { done } = scene.start(args);
  await until(() => scene.exists("paused", scene.out));
  scene.write({ [path]: "precious\n" }, (await scene.state()).worktree_path);
  scene.write({ on: "" }, scene.out);
  const { output } = await done;
  for (const name of ["paused", "on"]) rmSync(join(scene.out, name));
  return output;
}

scenario(
  "edits made while lanes work, or while Delivery is under way, are kept under a ref that is named",
  async (scene) => {
    given(scene, `put $step.txt x; [ $step != a ] || ${PAUSE}`, { phases: [phase("first", [{ id: "w" }]), lanes()] });
    const keptIn = (output, path) => scene.git("show", `${/kept as (\S+)/.exec(output)[1]}:${path}`);
    assert.equal(keptIn(await editDuring(scene, ["run", "x"], "README.md"), "README.md"), "precious");
    scene.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${PAUSE}\n` });
    assert.equal(keptIn(await editDuring(scene, ["approve", "--merge"], "mine.txt"), "mine.txt"), "precious");
    assert.equal(scene.git("show", "--name-only", "--format="), "a.txt\nb.txt\nw.txt");
  },
);

scenario("a test step and an earlier phase's check hold for edits, updates and --when-green", async (scene) => {
  scene.commit({ "lib.sh": "old() { :; }\n" });
  const phases = [
    phase("code", [{ id: "use" }, { id: "test", run: "sh use.sh", on_fail: "use" }]),
    phase("docs", [{ id: "doc" }]),
  ];
  const { worktree_path } = await atDelivery(scene, 'put use.sh ". ./lib.sh; old\\n"; put $step.md x', { phases });
  scene.write({ "use.sh": "exit 1\n" }, worktree_path);
  await scene.exits(3, ["resume"]);
  assert.match((await scene.state()).waiting.panel.findings[0].message, /`sh use.sh` exited with 1/);
  scene.git("-C", worktree_path, "checkout", "use.sh");
  await scene.exits(3, ["resume"]);

  scene.commit({ "lib.sh": "new() { :; }\n" });
  assert.match((await scene.exits(3, ["approve", "--merge", "--when-green"])).output, /is worse: `sh use.sh` exited/);
  assert.deepEqual((await scene.state()).waiting.panel.confidence, { level: "low", reasons: ["1 check fails"] });
  assert.ok(!scene.exists("use.sh"));
});

scenario("a red suite stops no run, and --when-green goes by the names of the tests", async (scene) => {
  const test = 'grep -q fix lib && echo "ok - legacy" || { echo "not ok - legacy"; e=1; }\n' +
    '[ -e use ] && grep -q fix lib && { echo "not ok - payments"; e=1; } || echo "ok - payments"\nexit $e\n';
  scene.commit({ "t.sh": test, lib: "old\n" });
  const config = { phases: [phase("b", [{ id: "build", uses: "build" }])], workspace: { test: "sh t.sh" } };
  scene.env.DATABASE_URL = "made-up";
  const state = await atDelivery(scene, `put use x; ${REPORT}`, config);
  assert.match((await scene.exits(0, ["logs"])).stdout, /1 test fails: legacy\. Variables withheld.*DATABASE_URL/);
  assert.deepEqual(turns(scene), ["build start -"]);
  assert.deepEqual(state.waiting.panel.confidence, { level: "medium", reasons: ["1 test still fails"] });
  assert.match(panelText(state), /failed before the change, and still fail: legacy/);
  scene.commit({ lib: "fix\n" });
  assert.match((await scene.exits(3, ["approve", "--merge", "--when-green"])).output, /the test payments fails/);
});

scenario("markers are found whatever a file's attributes, and a bad resolution is flagged", async (scene) => {
  scene.commit({ ".gitattributes": "lock -diff\n", lock: "a\nz\n", logo: "\0base" });
  const script =
    'case $reason in start) put lock "a\\nmine\\nz\\n"; put logo "\\0run" ;; repair) put lock "a\\nmine\\nz\\n" ;; esac';
  await atDelivery(scene, script, { phases: [phase("w", [{ id: "w" }], { checkpoint: true })] });
  scene.commit({ lock: "a\ntheirs\nz\n", logo: "\0main" });
  await scene.exits(3, ["update"]);
  assert.match(promptOf(scene, "w", 3), /lock:2.*conflict marker/);
  const { flags, confidence } = (await scene.state()).waiting.panel;
  assert.deepEqual(flags.map(({ kind, path }) => `${kind} ${path}`), ["conflict lock", "conflict logo"]);
  assert.equal(confidence.level, "low");
});

scenario("set-up runs again for the files that lanes or a resolution bring", async (scene) => {
  scene.commit({ lock: "base\n", ".gitignore": "installed\n" });
  const script =
    'case $step-$reason in a-start) put lock "a\\n" ;; *-resolve) put lock "a\\nc\\n" ;; *) put $step.txt x ;; esac';
  const phases = [lanes(), phase("last", [{ id: "c", checks: ["cmp lock installed"] }])];
  await atDelivery(scene, script, { phases, workspace: { setup: "! grep -q '^<<<' lock && cp lock installed" } });
  scene.commit({ lock: "c\n" });
  await scene.exits(3, ["update"]);
  assert.deepEqual(turns(scene).slice(2), ["c start -", "c resolve c-1"]);
  assert.deepEqual((await scene.state()).waiting.panel.confidence.level, "high");
});

scenario("diff, export and clean all have the work of lanes that have not been merged", async (scene) => {
  const script = '[ $reason != start ] || put $step.txt "TODO\\n"; [ ! -e "$OUT/on" ] || sed -i s/TODO/done/ a.txt';
  given(scene, script, { phases: [lanes({ checks: ["! grep -qs TODO a.txt"] })], limits: { repairs: 1 } });
  await scene.exits(1, ["run", "x"]);
  assert.match((await scene.exits(0, ["diff", "--stat"])).stdout, /a\.txt[^]*b\.txt/);
  const [file, { run_id }] = [join(scene.dir, "run.bundle"), await scene.state()];
  await scene.exits(0, ["export", file]);
  const [commit] = /\b[0-9a-f]{10,}\b/.exec((await scene.exits(0, ["clean", run_id])).stdout);
  assert.match(scene.git("log", "--name-only", commit), /^a\.txt[^]*^b\.txt|^b\.txt[^]*^a\.txt/m);
  scene.git("gc", "-q", "--prune=now");
  await scene.exits(0, ["import", file]);
  scene.git("gc", "-q", "--prune=now");
  scene.write({ on: "" }, scene.out);
  await scene.exits(3, ["resume"]);
  await scene.exits(0, ["approve", "--merge"]);
  assert.deepEqual([scene.read("a.txt"), scene.read("b.txt")], ["done\n", "TODO\n"]);
});

scenario("what a person has told a lane still holds when that runs again after a conflict", async (scene) => {
  given(scene, '[ $step-$turn != b-1 ] || hang; put f "$step\\n"', { phases: [lanes()] });
  const { done } = scene.start(["run", "x"]);
  await until(() => scene.exists("hanging", scene.out));
  await scene.exits(0, ["steer", "--step", "b", "Never touch billing"]);
  assert.equal((await done).code, 3);
  assert.match(promptOf(scene, "b", 3), /Never touch billing/);
});

scenario("an opinion outlives its step, and is shown as out of date once the work changes", async (scene) => {
  const script = `case $step-$reason in
    code-start) put api x ;; code-*) rm api; put other x ;;
    docs-*) put doc.md x; put .gatehouse/CONCERNS.md "- I guessed the limit\\n" ;;
    rev-*) put .gatehouse/REVIEW.json '{"findings": []}' ;; esac`;
  const steps = [{ id: "code" }, { id: "docs", when: "test -e api" }, { id: "rev", uses: "review" }];
  const { worktree_path } = await atDelivery(scene, script, { phases: [phase("p", steps)] });
  await scene.exits(3, ["modify", "--step", "code", "no api"]);
  const { flags, rows } = (await scene.state()).waiting.panel;
  assert.deepEqual([flags[0].message, rows[0].value.split(" · ")[1]], [
    "docs: I guessed the limit",
    "rev: no findings",
  ]);
  scene.write({ other: "all new\n" }, worktree_path);
  await scene.exits(3, ["resume"]);
  assert.match(panelText(await scene.state()), /rev: no findings \(out of date\)/);
});

scenario("a gate that rework breaches is shown, and a rewind takes back all of a phase's work", async (scene) => {
  const script = `[ $step = doc ] || { put code.$turn x; exit; }
    [ $reason = start ] && put d.md "# Open\\n\\nnone\\n" || { put d.md "# Open\\n\\n- a\\n"; put fixed x; }`;
  const doc = { id: "doc", artifacts: ["d.md"], metrics: { open: { path: "d.md", items_under: "Open" } } };
  given(scene, script, {
    phases: [
      phase("doc", [doc], { checkpoint: true, gates: { open: { max: 0 } } }),
      phase("code", [{ id: "code" }, { id: "lint", run: "test -e fixed", on_fail: "doc" }]),
    ],
  });
  assert.match(panelText(await start(scene)), /A gate is breached: open 1 \(max 0\)/);
  await scene.exits(0, ["rewind", "--to", "code"]);
  await scene.exits(3, ["resume"]);
  assert.deepEqual((await scene.state()).waiting.panel.changed.toSorted(), ["code.3", "d.md", "fixed"]);
});

scenario(
  "a phase is not credited with the target's commits, and a merge by hand survives a question",
  async (scene) => {
    given(scene, '[ $reason = ask ] && echo yes || put a.txt "new\\n"', { phases: [{ id: "w", prompt: "Do it." }] });
    await scene.exits(3, ["run", "x"]);
    scene.commit({ "theirs.txt": "x\n".repeat(500) });
    await scene.exits(3, ["update"]);
    const { waiting, worktree_path } = await scene.state();
    assert.deepEqual(waiting.panel.changed, ["a.txt"]);
    await scene.exits(3, ["approve"]);
    scene.commit({ "later.txt": "x\n" });
    scene.git("-C", worktree_path, "merge", "-q", "--no-edit", "main");
    await scene.exits(0, ["ask", "Is it done?"]);
    assert.equal(scene.git("-C", worktree_path, "status", "--porcelain"), "");
    await scene.exits(3, ["approve", "--merge"]);
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.git("show", "--name-status", "--format="), "A\ta.txt");
  },
);

scenario(
  "Express sets up three checkouts and one more for a Modify, and a key in its sealed tests does not land",
  async (scene) => {
    scene.commit({ "open.sh": 'echo open >> "$OUT/ran"; echo "ok - starts"\n' });
    const cases =
      `seal-1) seal; put test/.env "KEY=$MY_API_KEY\\n" ;; build-*) calc right; echo "# $turn" >> calc.sh; report ;;`;
    givenCalculator(scene, cases, {
      pipeline: "express",
      workspace: { setup: 'echo setup >> "$OUT/ran"', test: "sh open.sh", env: ["MY_API_KEY"] },
    });
    scene.env.MY_API_KEY = "made-up-key-0123456789abcdef";
    const ran = () => ["setup", "open"].map((word) => scene.read("ran", scene.out).split(`${word}\n`).length - 1);
    await start(scene);
    assert.deepEqual(ran(), [3, 2]);
    await scene.exits(3, ["modify", "once more"]);
    assert.deepEqual(ran(), [4, 3]);
    assert.match((await scene.exits(3, ["approve", "--merge", "--with-tests"])).output, /sealed tests added: secret/);
  },
);

scenario("no check passes thanks to what another has left, or to a set-up that an edit has outdated", async (scene) => {
  scene.commit({ ".gitignore": "out/\ninstalled\n", "lock": "lib\n" });
  const test =
    'if [ -e a.txt ] && [ ! -e out ]; then mkdir out; touch out/x; echo "not ok - clean"; else echo "ok - clean"; fi';
  given(scene, "put a.txt x", {
    phases: [phase("work", [{ id: "a", checks: ["grep -q lib installed"] }])],
    workspace: { setup: "cp lock installed", test },
  });
  await scene.exits(3, ["run", "x"]);
  const { waiting, worktree_path } = await scene.state();
  assert.deepEqual(waiting.panel.confidence, { level: "low", reasons: ["the project tests fail"] });
  scene.write({ lock: "" }, worktree_path);
  await scene.exits(3, ["approve", "--merge"]);
  assert.match((await scene.state()).waiting.panel.findings[0].message, /grep -q lib installed/);
});

scenario("resume runs a failed check again, and a result does not outlive the settings it had", async (scene) => {
  const workspace = {
    test:
      '[ "$DATABASE_URL" ] && echo "ok - db" || { echo "not ok - db"; exit 1; }; [ ! -e a.txt ] || [ -e "$OUT/up" ]',
  };
  given(scene, "put a.txt x", { phases: [phase("work", [{ id: "a" }])], workspace });
  scene.env.DATABASE_URL = "postgres://db.invalid/x";
  await scene.exits(3, ["run", "x"]);
  reconfigure(scene, { workspace: { ...workspace, env: ["DATABASE_URL"] } });
  await scene.exits(3, ["modify", "again"]);
  assert.match(panelText(await scene.state()), /but the command failed \(1 before\)/);
  scene.write({ up: "" }, scene.out);
  await scene.exits(3, ["resume"]);
  assert.match(panelText(await scene.state()), /project tests 1 of 1 \(1 before\)/);
});
