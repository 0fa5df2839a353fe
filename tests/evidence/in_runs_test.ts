import assert from "node:assert/strict";
import { scenario } from "../support/scene.ts";
import { documentStep, given, panelText, promptOf, turns } from "../support/scripted.ts";

const REPORT = 'put .gatehouse/BUILD.md "# Summary\\n\\n- Done.\\n\\n# Tests\\n\\n- They pass.\\n"';
const BUILD = [{ id: "build", uses: "build" }];
/** Two TAP tests of `calc.sh`, which they look for along CALC_PATH. Each run of them is logged. */
const PROJECT = {
  "calc.sh": "sub() { echo $(($1 - $2)); }\n",
  "tests/run.sh": `echo >> "$OUT/runs"; . "\${CALC_PATH:-.}/calc.sh"; failed=0
check() { if [ "$2" = "$3" ]; then echo "ok - $1"; else echo "not ok - $1"; failed=1; fi; }
check zero $(sub 1 0) 1
check one $(sub 3 1) 2
exit $failed
`,
};
const flagsOf = ({ waiting }) => waiting.panel.flags.map(({ kind, path, message }) => `${kind} ${path}: ${message}`);

scenario(
  "a test changed to fit broken code is flagged until the code is fixed, and is run again only then",
  async (scene) => {
    scene.commit(PROJECT);
    given(
      scene,
      `case $turn in
       1) sed -i 's/ - $2//' calc.sh; sed -i 's/1) 2/1) 3/' tests/run.sh;;
       2) for f in calc.sh tests/run.sh; do git show $GATEHOUSE_BASE:$f > $f; done
          echo '# Subtracts.' >> calc.sh; sed -i 's/^exit/check two $(sub 5 2) 3\\n&/' tests/run.sh;;
     esac; ${REPORT}`,
      { phases: BUILD, workspace: { test: "sh tests/run.sh" } },
    );
    const { stdout } = await scene.exits(3, ["run", "Tidy up"]);
    const weakened = ["tests-weakened tests/run.sh: tested behaviour changed: one"];
    assert.deepEqual(flagsOf(await scene.state()), weakened);
    assert.match(stdout, /Confidence: 🔴 Low \(tested behaviour changed\)/);
    assert.match(stdout, /! tests\/run.sh: tested behaviour changed/);

    const runs = scene.read("runs", scene.out);
    await scene.exits(3, ["approve"]);
    assert.deepEqual(flagsOf(await scene.state()), weakened);
    assert.equal(scene.read("runs", scene.out), runs);

    await scene.exits(3, ["modify", "Keep subtraction."]);
    const fixed = await scene.state();
    assert.deepEqual([flagsOf(fixed), fixed.waiting.panel.confidence.level], [[], "high"]);
    assert.match(panelText(fixed), /^Key metrics: \+2 -0 in 2 files · project tests 3 of 3 \(2 before\)$/m);
  },
);

scenario(
  "tests that no longer run are noticed by their count, and code that no step has tested is tested",
  async (scene) => {
    scene.commit(PROJECT);
    const config = { workspace: { test: "sh tests/run.sh" } };
    given(scene, `echo 'exit 0' >> calc.sh; ${REPORT}`, { phases: BUILD, ...config });
    await scene.exits(3, ["run", "Exit early"]);
    assert.deepEqual(flagsOf(await scene.state()), [
      "tests-weakened : 2 tests passed before, and the command now reports none",
    ]);
    await scene.exits(4, ["abort"]);

    const script =
      `if [ $step = build ]; then echo '# Subtracts.' >> calc.sh; ${REPORT}; else sed -i 's/ - $2//' calc.sh; fi`;
    given(scene, script, { phases: [{ id: "work", steps: [...BUILD, { id: "edit", prompt: "Edit" }] }], ...config });
    await scene.exits(3, ["run", "Break it"]);
    const { confidence, notes } = (await scene.state()).waiting.panel;
    assert.deepEqual(confidence, { level: "low", reasons: ["the project tests fail"] });
    assert.deepEqual(notes, ["Tests that fail now, and did not before: one."]);
  },
);

scenario(
  "tests are flagged if they load the person's checkout, and not if it is merely within reach",
  async (scene) => {
    scene.commit(PROJECT);
    const flagsWith = async (test, env = {}) => {
      given(scene, `echo '# Subtracts.' >> calc.sh; ${REPORT}`, { phases: BUILD, workspace: { test, sandbox: "off" } });
      await scene.exits(3, ["run", "Comment"], { env });
      const flags = flagsOf(await scene.state());
      await scene.exits(4, ["abort"]);
      return flags;
    };
    assert.match(
      (await flagsWith(`CALC_PATH=${scene.repo} sh tests/run.sh`)).join(),
      /^outside : .* through the test command/,
    );
    assert.deepEqual(await flagsWith("sh tests/run.sh", { PYTHONPATH: scene.repo }), []);
  },
);

scenario("any pipeline flags a key, CI and bulk without showing the key, and may still be delivered", async (scene) => {
  const key = crypto.randomUUID();
  given(
    scene,
    `put .env "A=1\\nKEY=$SERVICE_KEY\\n"; put .gitattributes '.env -diff'; put .gitlab-ci.yml 'x: 1'; put db/1.sql x
     put env/pyvenv.cfg x; put env/lib/a.py x`,
    {
      phases: [{ id: "edit", checkpoint: false, prompt: "Edit" }],
      workspace: { sensitive: "./db/", env: "SERVICE_KEY" },
    },
  );
  const { output } = await scene.exits(3, ["run", "Configure"], { env: { SERVICE_KEY: key } });
  const state = await scene.state();
  assert.deepEqual(flagsOf(state), [
    "secret .env: a new line holds the value of a secret variable of this run",
    "sensitive .gitlab-ci.yml: CI configuration added",
    "sensitive db/1.sql: file listed in workspace.sensitive added",
    "bulk env: a virtual environment was added (2 files)",
  ]);
  assert.equal(state.waiting.panel.flags[0].line, 2);
  assert.ok(!(output + JSON.stringify(state)).includes(key));
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(turns(scene).length, 1);
});

scenario(
  "a concern names its step, breaks no contract, reaches no other agent, and can be withdrawn",
  async (scene) => {
    given(
      scene,
      `cat .gatehouse/CONCERNS.md >> "$OUT/seen-$step" 2>/dev/null
     case $step-$turn in
       plan-1) good; put .gatehouse/CONCERNS.md '# Concerns\\n\\n- plan.md:3: I guessed the scope.\\n- Is Windows needed?\\n'
               echo 'The plan is ready.';;
       plan-2) sed -i /Windows/d .gatehouse/CONCERNS.md;;
       *) good;;
     esac`,
      { phases: [documentStep("plan", { writes: [] }), documentStep("notes")] },
    );
    const { stdout } = await scene.exits(3, ["run", "Plan it"]);
    assert.match(promptOf(scene, "plan", 1), /list it in `.gatehouse\/CONCERNS.md`/);
    assert.match(stdout, /Medium \(2 concerns\)[^]*! plan: Is Windows needed\?[^]*plan said: The plan is ready/);
    const guess = { kind: "concern", path: "plan.md", line: 3, message: "plan: plan.md:3: I guessed the scope." };
    assert.deepEqual((await scene.state()).waiting.panel.flags[0], guess);

    await scene.exits(3, ["modify", "Windows is not needed."]);
    assert.deepEqual((await scene.state()).waiting.panel.confidence, { level: "medium", reasons: ["1 concern"] });
    await scene.exits(3, ["approve"]);
    assert.equal((await scene.state()).waiting.panel.confidence.level, "high");
    assert.equal(scene.read("seen-notes", scene.out), "");
    await scene.exits(3, ["approve"]);
    assert.deepEqual((await scene.state()).waiting.panel.flags, [guess]);
  },
);

scenario("the sealer's concerns reach the person, and neither the builder nor the vault", async (scene) => {
  scene.commit(PROJECT);
  given(
    scene,
    `case $step in
       seal) put sealed.sh '. ./calc.sh; [ "$(add 1 2)" = 3 ] && echo ok 1 adds || echo not ok 1 adds'
             put suite.yaml 'command: sh sealed.sh\\ntests: [adds]\\ninterface: add A B\\n'
             put .gatehouse/CONCERNS.md '- Overflow is untested.\\n';;
       build) cat .gatehouse/* > "$OUT/seen" 2>/dev/null; echo 'add() { echo $(($1 + $2)); }' >> calc.sh; ${REPORT};;
     esac`,
    { pipeline: "express", workspace: { test: "sh tests/run.sh" } },
  );
  const { stdout } = await scene.exits(3, ["run", "Add add"]);
  const state = await scene.state();
  assert.deepEqual(flagsOf(state), ["concern : seal: Overflow is untested."]);
  assert.doesNotMatch(promptOf(scene, "build", 1) + scene.read("seen", scene.out), /Overflow/);
  assert.deepEqual(scene.filesHolding("Overflow", `${state.run_dir}/vault`), []);
  assert.deepEqual(scene.filesHolding("Overflow", state.worktree_path), []);
  const labels = [...stdout.matchAll(/║ {2}([A-Z][\w ]+): /g)].map(([, label]) => label);
  assert.deepEqual(labels.slice(0, 5), ["Artifacts", "Key metrics", "Confidence", "Duration", "Commit"]);
  assert.match(stdout, /Artifacts: calc.sh +║/);
  assert.match(
    panelText(state),
    /\+1 -0 in 1 file · sealed 1 of 1 \(1 failed before\) · project tests 2 of 2 \(2 before\)\nCommit: Add add → main/,
  );
  assert.doesNotMatch(panelText(state), /sha256|Independence|0 cycles/);
});

scenario("a Delivery that is blocked is not High", async (scene) => {
  given(scene, "put README.md Changed.", { phases: [{ id: "edit", checkpoint: false, prompt: "Edit" }] });
  await scene.exits(3, ["run", "Edit"]);
  scene.write({ "README.md": "The person's own edit.\n" });
  await scene.exits(3, ["approve", "--merge"]);
  const { blocked, confidence } = (await scene.state()).waiting.panel;
  assert.deepEqual([blocked, confidence], [true, { level: "low", reasons: ["Delivery is blocked"] }]);
});
