import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { ONLY_SEALED } from "../../lib/evidence/report.ts";
import { approvedPanel } from "../../lib/panel/panel.ts";
import { givenCalculator } from "../support/calculator.ts";
import { atDelivery, killAtEachChange, protectedOrigin, start } from "../support/delivery.ts";
import { scenario } from "../support/scene.ts";
import { given, panelText, reconfigure } from "../support/scripted.ts";

const THEN = 'test ! -e "$OUT/down" && cp "$GATEHOUSE_BODY_FILE" "$OUT/body" && ' +
  'echo "$GATEHOUSE_BRANCH|$(git branch --show-current)|$GATEHOUSE_TARGET|$GATEHOUSE_TITLE" >> "$OUT/then"';
const PUSH = ["approve", "--branch", "agent/fix", "--push", "origin"];
const heads = (git) => git("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n");

scenario("a remote that protects main gets one clean commit on a branch, and `then` the evidence", async (scene) => {
  givenCalculator(scene, "", { delivery: { branch: "agent/{{run}}", push: "origin", then: THEN } });
  const origin = protectedOrigin(scene);
  const base = scene.git("rev-parse", "main");
  const state = await start(scene, "add two numbers");
  const branch = `agent/${state.run_id}`;
  assert.ok(panelText(state).includes(`Commit: add two numbers → ${branch} on origin`));
  assert.match((await scene.exits(2, ["approve"])).stderr, /approve --branch agent\/.* --push origin/);
  scene.commit({ "theirs.txt": "not pushed" });
  const moved = scene.git("rev-parse", "main");

  const title = "Add $(touch $OUT/ran) `touch $OUT/ran`";
  const { stdout } = await scene.exits(0, ["approve", "--push", "origin", "--with-tests", "-m", `${title}\n\nWhy.`]);
  assert.match(stdout, /Committed to agent\/.* and pushed to origin/);
  const { delivery, status } = await scene.state();
  assert.deepEqual([status, delivery.branch, delivery.remote], ["delivered", branch, "origin"]);
  assert.deepEqual([heads(origin), heads(scene.git.bind(scene))], [[branch, "main"], [branch, "main"]]);
  assert.equal(origin("rev-parse", branch, `${branch}^`, "main"), [delivery.commit, base, base].join("\n"));
  assert.equal(origin("show", "--name-only", "--format=", branch), "calc.sh\nopen.sh\ntest/sealed.sh");
  assert.equal(origin("log", "-1", "--format=%B", branch), `${title}\n\nWhy.\n\nGatehouse-Run: ${state.run_id}`);
  assert.deepEqual([scene.git("rev-parse", "main"), scene.git("status", "--porcelain")], [moved, ""]);
  assert.equal(scene.git("worktree", "list").split("\n").length, 1);
  assert.equal(scene.read("then", scene.out), `${branch}|${branch}|main|${title}\n`);
  assert.match(scene.read("body", scene.out), /^Why\.\n\n## Evidence\n[^]*\*\*Confidence:\*\*[^]*Sealed tests: 4 of 4/);
  assert.ok(!scene.exists("ran", scene.out));
});

scenario(
  "a failed push or `then` loses nothing and is tried again, and no remote branch is moved (slow)",
  async (scene) => {
    given(scene, "good", { delivery: { then: THEN } });
    const origin = protectedOrigin(scene);
    await start(scene);
    for (
      const [options, cause] of [
        [["--branch", "a b"], /"a b" cannot be the name of a branch/],
        [["--branch=--force"], /cannot be the name/],
        [["--branch", "main"], /already a branch main/],
        [["--branch", "gatehouse/x"], /the runs' own/],
        [["--branch", "x", "--push", "orign"], /no remote "orign" \(did you mean "origin"/],
        [["--push", "origin"], /--push needs a branch/],
        [["--merge", "--branch", "x"], /not both/],
        [["--branch", "x", "--when-green"], /--when-green goes with --merge/],
        [["--merge", "--with-tests"], /no sealed tests/],
        [["--merge", "--message", " "], /message is empty/],
      ]
    ) assert.match((await scene.exits(2, ["approve", ...options])).stderr, cause);

    // A plain push would fast-forward this branch, of which the clone has not heard.
    origin("branch", "agent/fix", "main");
    assert.match((await scene.exits(1, PUSH)).stdout, /origin already has another branch of that name/);
    assert.equal(origin("rev-parse", "agent/fix"), origin("rev-parse", "main"));
    const commit = scene.git("rev-parse", "agent/fix");
    assert.match((await scene.exits(2, ["abort"])).stderr, /already on agent\/fix/);
    assert.match((await scene.exits(2, ["approve", "--merge"])).stderr, /already made/);

    scene.write({ closed: "", down: "" }, scene.out);
    assert.match((await scene.exits(1, ["approve", "--branch", "agent/2", "--push", "origin"])).stdout, /protected/);
    rmSync(join(scene.out, "closed"));
    assert.match((await scene.exits(1, ["resume"])).stdout, /delivery\.then, .* exited with 1/);
    rmSync(join(scene.out, "down"));
    await scene.exits(0, ["resume"]);
    assert.deepEqual([origin("rev-parse", "agent/2"), (await scene.state()).delivery.commit], [commit, commit]);
    assert.equal(scene.read("then", scene.out), "agent/2|agent/2|main|a goal\n");
  },
);

scenario("a kill at any point of a push loses nothing and doubles nothing (slow)", async (scene) => {
  given(scene, "good", { delivery: { then: THEN } });
  const origin = protectedOrigin(scene);
  await start(scene);
  const kills = await killAtEachChange(scene, PUSH, "before", async (nth) => {
    await scene.exits(0, nth === 1 ? PUSH : ["resume"]);
    assert.equal(origin("log", "--format=%H", "main..agent/fix"), (await scene.state()).delivery.commit);
    assert.equal(scene.git("rev-parse", "agent/fix"), origin("rev-parse", "agent/fix"));
    assert.equal(scene.read("then", scene.out), "agent/fix|agent/fix|main|a goal\n");
    assert.deepEqual(heads(scene.git.bind(scene)), ["agent/fix", "main"]);
  });
  assert.ok(kills >= 5);
});

scenario("a run whose trailer is on any known branch is not delivered again", async (scene) => {
  const { run_id, head } = await atDelivery(scene);
  const copy = scene.git("commit-tree", "-p", "main", "-m", `Squashed\n\n  Gatehouse-Run: ${run_id}`, `${head}^{tree}`);
  for (const [ref, name] of [["refs/remotes/origin/main", "origin/main"], ["refs/heads/other", "other"]]) {
    scene.git("update-ref", ref, copy);
    for (const args of [["approve", "--merge"], ["approve", "--branch", "x"], ["update"]]) {
      assert.match((await scene.exits(2, args)).stderr, new RegExp(`already been delivered: ${name} holds it`));
    }
    scene.git("update-ref", "-d", ref);
  }
  await scene.start(["approve", "--merge"], { env: { GATEHOUSE_FAILPOINT: "decision" } }).done;
  scene.git("merge", "-q", "--ff-only", copy);
  assert.match((await scene.exits(3, ["resume"])).stdout, /already been delivered: main holds it/);
  assert.equal(scene.git("rev-parse", "main"), copy);
});

scenario("sealed tests that would replace a file, or break a check, are not added", async (scene) => {
  const build = { id: "build", uses: "build", checks: ["test ! -e test/sealed.sh || test -e clash"] };
  const phases = [{ id: "all", steps: [{ id: "seal", uses: "seal" }, build] }];
  givenCalculator(scene, "", { phases });
  const { worktree_path } = await start(scene);
  const before = scene.git("rev-parse", "main");
  const { stdout } = await scene.exits(3, ["approve", "--merge", "--with-tests"]);
  assert.match(stdout, /With the sealed tests added: `test ! -e .*` exited with 1/);
  scene.write({ "test/sealed.sh": "mine", clash: "x" }, worktree_path);
  await scene.exits(3, ["resume"]);
  assert.match((await scene.exits(2, ["approve", "--merge", "--with-tests"])).stderr, /test\/sealed\.sh would replace/);
  assert.equal(scene.git("rev-parse", "main"), before);
});

scenario("a run warns at its start that the branch is behind, and a wrong `delivery` is refused", async (scene) => {
  given(scene, "good");
  scene.commit({ "theirs.txt": "theirs" });
  protectedOrigin(scene);
  scene.git("reset", "-q", "--hard", "HEAD^");
  assert.match((await scene.exits(3, ["run", "--skip-all", "a goal"])).stdout, /main is 1 commit behind origin\/main/);
  for (
    const [delivery, cause] of [
      [{ branch: "agent/{{goal}}" }, /only the placeholder \{\{run\}\}/],
      [{ branch: "my branch" }, /not a name that git takes/],
      [{ push: "origin" }, /needs a "branch"/],
    ]
  ) {
    reconfigure(scene, { delivery });
    assert.match((await scene.exits(2, ["run", "a goal"])).stderr, cause);
  }
  reconfigure(scene, { delivery: { branch: "agent/late" } });
  await scene.exits(3, ["resume"]);
  assert.match(panelText(await scene.state()), /→ agent\/late/);
});

Deno.test("the panel that is kept tells of the commit that was asked for", () => {
  const flags = [{ kind: "untested", path: "", message: ONLY_SEALED.left }];
  const panel = { rows: [{ label: "Commit", value: "Add → main" }], flags, only_sealed: true };
  assert.deepEqual(
    approvedPanel({ panel }, { message: "Sum", branch: "sum", remote: null, with_tests: true }, "main"),
    {
      rows: [{ label: "Commit", value: "Sum → sum, with the sealed tests" }],
      flags: [{ ...flags[0], message: ONLY_SEALED.kept }],
      only_sealed: undefined,
    },
  );
});
