import assert from "node:assert/strict";
import { scenario } from "../support/scene.ts";
import { documentStep, given, panelText, promptOf, turns } from "../support/scripted.ts";

scenario(
  "when skips a step or a whole phase, is asked again after a Modify, and fails on any other code",
  async (scene) => {
    const changed = (path) => `! git diff --quiet $GATEHOUSE_BASE -- ${path}`;
    const steps = [
      documentStep("doc"),
      documentStep("yes", { when: changed("doc.md") }),
      documentStep("no", { when: changed("api") }),
    ];
    given(scene, "good; [ $reason = modify ] && put api/new x; true", {
      phases: [
        { id: "work", steps },
        documentStep("never", { when: "false" }),
        documentStep("odd", { when: 'test -f "$OUT/ok" || exit 7' }),
      ],
    });
    assert.match((await scene.exits(3, ["run", "a goal"])).stdout, /\[no\] - skipped[^]*Skipped: no/);
    assert.deepEqual((await scene.state()).phases[0].steps.map(({ status }) => status), ["done", "done", "skipped"]);
    await scene.exits(3, ["modify", "--step", "doc", "touch the API"]);
    assert.deepEqual(turns(scene), ["doc start -", "yes start -", "doc modify doc-1", "no start -"]);

    assert.match((await scene.exits(1, ["approve"])).stdout, /never · skipped[^]*"when" of odd exited with 7/);
    scene.write({ ok: "" }, scene.out);
    await scene.exits(3, ["resume"]);
    const { waiting, checkpoints } = await scene.state();
    assert.deepEqual([waiting.checkpoint, Object.keys(checkpoints), turns(scene).at(-1)], [3, ["1"], "odd start -"]);
  },
);

scenario("a breached gate pauses a run that skips its checkpoints, and one that holds does not", async (scene) => {
  const gated = (id, gates) =>
    documentStep(id, { metrics: { risks: { path: `${id}.md`, items_under: "Risks" } }, gates });
  given(scene, "good", {
    phases: [gated("a", { risks: { min: 1, max: 2 } }), gated("b", { risks: { max: 1 }, flags: { max: 0 } })],
  });
  await scene.exits(3, ["run", "--skip-all", "a goal"]);
  const state = await scene.state();
  assert.deepEqual([state.waiting.checkpoint, state.checkpoints[1].status], [2, "skipped"]);
  assert.match(panelText(state), /Gates: risks 2 \(max 1\), flags 0 \(max 0\)[^]*breached: risks 2/);
  await scene.exits(3, ["approve"]);
  assert.equal((await scene.state()).waiting.delivery, true);
});

scenario("parameters reach prompts, paths and commands as text", async (scene) => {
  const value = `it's "$(touch pwned)" {{goal}}; *`;
  given(scene, 'good "notes/$GATEHOUSE_PARAM_AREA.md"', {
    params: { area: "api", ticket: null },
    phases: [{
      id: "doc",
      prompt: "Do {{params.ticket}} in {{ params.area }} for {{user}}",
      artifacts: ["notes/{{params.area}}.md"],
      checks: ['printf %s {{params.ticket}} > "$OUT/ticket"'],
    }],
  });
  assert.match(
    (await scene.exits(2, ["run", "x"])).stderr,
    /gatehouse\.yaml:\d+:\d+: .*"ticket" has no value.*--set ticket=/,
  );
  assert.match(
    (await scene.exits(2, ["run", "--set", "tiket=1", "x"])).stderr,
    /gatehouse\.yaml:\d+:\d+: .*did you mean "ticket"/,
  );
  await scene.exits(2, ["run", "--set", "ticket", "x"]);
  assert.match((await scene.exits(0, ["run", "--dry-run", "--set", "ticket=a=b", "x"])).stdout, /Do a=b in api/);
  const { stderr } = await scene.exits(3, ["run", "--set", `ticket=${value}`, "a goal"]);
  assert.match(stderr, /gatehouse\.yaml:\d+:\d+: \{\{user\}\} is no placeholder/);
  assert.ok(promptOf(scene, "doc", 1).startsWith(`Do ${value} in api for {{user}}`));
  assert.equal(scene.read("ticket", scene.out), value);
  assert.deepEqual((await scene.state()).waiting.panel.artifacts, ["notes/api.md"]);
});

scenario("a mistake in a loop, a gate or a parameter exits 2 with its file and line", async (scene) => {
  const steps = (...lines) =>
    `phases:\n  - id: p\n    steps:\n      - { id: a, prompt: x }\n${
      lines.map((line) => `      - ${line}\n`).join("")
    }`;
  const mistakes = [
    [steps("{ id: b, run: x, on_fail: c }", "{ id: c, prompt: x }"), /:5:\d+: step "c" does not end before this one/],
    [steps("{ id: b, run: x, on_fail: aa }"), /:5:\d+: no step is named "aa"/],
    [steps("{ id: b, run: x }", "{ id: c, run: x, on_fail: b }"), /:6:\d+: step "b" has no agent/],
    [steps("{ id: b, prompt: x, on_fail: a }"), /:5:\d+: .*has none/],
    [steps("{ id: b, run: x, on_fail: a }") + "    parallel: true\n", /:5:\d+: step "a" does not end before/],
    [steps("{ id: b, prompt: x, parallel: true }"), /:5:\d+: "parallel" needs several things/],
    [steps() + "    gates: { flag: { max: 0 } }\n", /:5:\d+: no metric is named "flag" \(did you mean "flags"/],
    [steps() + "    checkpoint: false\n    gates: { flags: { max: 0 } }\n", /:6:\d+: .*this phase has none/],
    [steps() + "    gates: { flags: { min: 2, max: 1 } }\n", /:5:\d+: no value is/],
    [steps('{ id: b, prompt: "{{params.aera}}" }') + "params: { area: x }\n", /:5:\d+: unknown parameter/],
  ];
  for (const [text, message] of mistakes) {
    scene.write({ "gatehouse.yaml": text });
    assert.match((await scene.exits(2, ["run", "--dry-run", "x"])).stderr, message);
  }
});

scenario("a dry run shows conditions, loops, gates and what runs side by side", async (scene) => {
  const steps = [documentStep("a"), { id: "b", run: "make", on_fail: "a", when: "true" }];
  given(scene, "good", {
    phases: [{ id: "one", steps, gates: { flags: { max: 0 } } }, {
      id: "two",
      parallel: true,
      steps: [documentStep("c")],
    }],
  });
  const { stdout } = await scene.exits(0, ["run", "--dry-run", "x"]);
  assert.match(
    stdout,
    /Gate: flags \(max 0\)[^]*back to a \(2 reworks at most\), only when: true[^]*side by side, 2 at a time/,
  );
});
