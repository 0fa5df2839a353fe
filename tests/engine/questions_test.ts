import assert from "node:assert/strict";
import { calculatorScript, givenCalculator, SECRET } from "../support/calculator.ts";
import { scenario, until } from "../support/scene.ts";
import { agent, documentStep, given, promptOf, turns } from "../support/scripted.ts";

const reasons = (scene) => turns(scene).map((turn) => turn.split(" ").slice(0, 2).join(" "));
const ask = (...questions) =>
  `mkdir -p .gatehouse; cat > .gatehouse/QUESTIONS.json <<'END'
${JSON.stringify(questions.map(([question, ...options]) => ({ question, options })))}
END
`;
const SIGNS = ["What becomes of signs?", "They count", "They are dropped"];
const told = (text) => `grep -q "${text}" "$OUT/prompt-$step-$turn"`;
const OVERRULED = told("what was assumed: They are dropped");

scenario(
  "an answer given while the builder works reaches it and the sealer, and the result follows it",
  async (scene) => {
    givenCalculator(
      scene,
      `seal-1) seal; ${ask(SIGNS, [`May I keep ${SECRET} adds_large 20 22 42 as it is?`, "Yes", "No"])} ;;
     seal-*) if ${OVERRULED}; then seal 3; fi ;;
     build-1) ${ask(["Which shell?", "sh", "bash"])} hang ;;
     build-*) if ${OVERRULED}; then build flawed; else build right; fi ;;`,
      { pipeline: "express", limits: { mutation: 0 }, notify: `cat >> ${scene.out}/news` },
    );
    const running = scene.start(["run", "add"]);
    await until(() => running.output().includes("question 3: Which shell?"), running.output);
    assert.match(promptOf(scene, "build", 1), /What becomes of signs\? Assumed: They count/);
    assert.ok(!promptOf(scene, "build", 1).includes(SECRET));
    await scene.exits(2, ["answer", "4", "1"]);
    await scene.exits(2, ["answer", "1", "3"]);
    await scene.exits(0, ["answer", "1", "2"]);
    assert.equal((await running.done).code, 3, running.output());

    assert.deepEqual(reasons(scene), ["seal start", "build start", "build steer", "seal modify"]);
    const state = await scene.state();
    assert.equal(state.gap_score, 0);
    assert.match(scene.read("calc.sh", state.worktree_path), /#-/);
    assert.ok(!scene.exists(".gatehouse/QUESTIONS.json", state.worktree_path));
    assert.deepEqual(state.questions.map(({ id, step, answer }) => [id, step, answer]), [
      [1, "seal", "They are dropped"],
      [2, "seal", null],
      [3, "build", null],
    ]);
    assert.ok(state.waiting.panel.confidence.reasons.includes("2 unanswered questions"));
    assert.match(JSON.stringify(state.details.find(({ title }) => title === "Brief")), /Answered: They are dropped/);
    const news = scene.read("news", scene.out).trim().split("\n").map((line) => JSON.parse(line));
    assert.deepEqual(news.map(({ event, questions }) => `${event} ${questions.length}`), [
      "question 2",
      "question 3",
      "waiting 3",
    ]);
  },
);

scenario("what the person had removed is not hardened back", async (scene) => {
  givenCalculator(
    scene,
    `build-1) build right ;; build-*) calc flawed ;; seal-2) if ${told("drop the signs")}; then seal 3; fi ;;`,
    { pipeline: "express", limits: { mutation: 0 } },
  );
  await scene.exits(3, ["run", "add"]);
  await scene.exits(3, ["modify", "drop the signs"]);
  assert.deepEqual(reasons(scene), ["seal start", "build start", "build modify", "seal rework"]);
  const { gap_score, worktree_path } = await scene.state();
  assert.equal(gap_score, 0);
  assert.match(scene.read("calc.sh", worktree_path), /#-/);
});

scenario(
  "at a checkpoint an answer waits for Modify, outlives a kill, and goes with a comment to who needs it",
  async (scene) => {
    const steps = ["a", "b", "c"].map((id) => documentStep(id, { writes: [`${id}.md`] }));
    given(
      scene,
      `good; case $step-$turn in c-1) put .gatehouse/QUESTIONS.json '[{"question": "Why?"}]' ;;
       c-2) ${ask(SIGNS, ["Which shell?", "sh", "bash"])} ;; esac`,
      { phases: [{ id: "docs", steps }] },
    );
    await scene.exits(3, ["run", "write"]);
    assert.match(promptOf(scene, "c", 2), /QUESTIONS.json.*entry 1 needs "options"/);
    const confidence = async () => (await scene.state()).waiting.panel.confidence.reasons;
    await scene.exits(0, ["answer", "2", "1"]);
    assert.deepEqual(await confidence(), ["1 repair", "1 unanswered question"]);

    const words = "$(touch x) {{goal}} `neither`";
    const killed = (at, args) => scene.start(args, { env: { GATEHOUSE_FAILPOINT: at } }).done;
    assert.equal((await killed("answered:1:before", ["answer", "1", words])).signal, "SIGKILL");
    await scene.exits(0, ["comment", "b.md:1", "be exact"]);
    assert.equal((await killed("decision:1:before", ["modify"])).signal, "SIGKILL");
    assert.deepEqual(await confidence(), ["1 repair", "1 answer not sent"]);
    await scene.exits(3, ["modify"]);
    assert.deepEqual(reasons(scene).slice(4), ["b modify", "c modify"]);
    const request = (step, turn) => promptOf(scene, step, turn).split("## Feedback")[1];
    assert.ok(request("b", 2).includes("be exact") && !request("b", 2).includes(words));
    assert.ok(request("c", 3).includes(words) && !request("c", 3).includes("be exact"));
    const { waiting, questions, details } = await scene.state();
    assert.equal(waiting.panel.confidence.level, "high");

    await scene.exits(0, ["export", `${scene.out}/run.bundle`]);
    scene.git("clone", "-q", "--single-branch", ".", `${scene.dir}/elsewhere`);
    const elsewhere = { cwd: `${scene.dir}/elsewhere`, env: { GATEHOUSE_HOME: `${scene.dir}/other-state` } };
    await scene.exits(0, ["import", `${scene.out}/run.bundle`], elsewhere);
    const arrived = JSON.parse((await scene.start(["status", "--json"], elsewhere).done).stdout);
    assert.deepEqual([arrived.questions, arrived.details], [questions, details]);
  },
);

scenario("a kill at each stored transition after an answer loses nothing (slow)", async (scene) => {
  given(
    scene,
    `case $step-$turn in a-1) good; ${ask(SIGNS)} ;; b-1) hang ;;
       *) if ${OVERRULED}; then good; echo dropped >> $step.md; fi ;; esac`,
    { phases: [{ id: "docs", steps: [documentStep("a"), documentStep("b")] }] },
  );
  const running = scene.start(["run", "write"], { env: { GATEHOUSE_FAILPOINT: "answered" } });
  await until(() => scene.exists("hanging", scene.out));
  await scene.exits(0, ["answer", "1", "2"]);
  assert.equal((await running.done).signal, "SIGKILL");
  for (const at of ["steered:1:before", "steered", "step", "overruled:1:before", "overruled", "turn"]) {
    const { signal, output } = await scene.start(["resume"], { env: { GATEHOUSE_FAILPOINT: at } }).done;
    assert.equal(signal, "SIGKILL", `${at}: ${output}`);
  }
  await scene.exits(3, ["resume"]);
  const { questions, worktree_path } = await scene.state();
  assert.equal(questions[0].answer, "They are dropped");
  for (const file of ["a.md", "b.md"]) assert.match(scene.read(file, worktree_path), /dropped/);
});

scenario("a second review is given the first one's findings, and only the change since", async (scene) => {
  const finding = { path: "code.md", line: 1, severity: "high", message: "The scope is wrong." };
  given(
    scene,
    `case $step-$turn in code-1) good; put first.txt untouched-since ;; code-2) put fix.txt the-fix ;;
       check-1) put .gatehouse/REVIEW.json '{"findings": [${JSON.stringify(finding)}]}' ;;
       check-2) put .gatehouse/REVIEW.json '{"findings": []}' ;; esac`,
    { phases: [{ id: "work", steps: [documentStep("code"), { id: "check", uses: "review", on_fail: "code" }] }] },
  );
  await scene.exits(3, ["run", "write"]);
  assert.match(promptOf(scene, "check", 1), /untouched-since/);
  assert.match(promptOf(scene, "check", 2), /earlier findings[^]*The scope is wrong[^]*the-fix/);
  assert.doesNotMatch(promptOf(scene, "check", 2), /untouched-since/);
});

scenario(
  "a sealed test that failed before the feedback costs the sealer no turn, and hardening has the brief",
  async (scene) => {
    givenCalculator(scene, "build-2) echo '# tidy' >> calc.sh ;;", {
      phases: [
        { id: "work", steps: ["seal", "build", "validate"].map((id) => ({ id, uses: id })) },
        { id: "harden", uses: "harden" },
      ],
    });
    await scene.exits(3, ["run", "add"]);
    await scene.exits(3, ["modify", "add a comment"]);
    await scene.exits(3, ["approve"]);
    assert.deepEqual(reasons(scene), ["seal start", "build start", "build modify", "harden harden"]);
    assert.match(promptOf(scene, "harden", 1), /## The brief[^]*add a comment/);
  },
);

scenario(
  "removed work is not hardened back when an answer goes with the feedback, or it is said twice (slow)",
  async (scene) => {
    givenCalculator(
      scene,
      `seal-1) seal; ${ask(["Which shell?", "sh", "bash"])} ;; build-1) build right ;; build-*) calc flawed ;;
     seal-[23]) ;; seal-*) if [ $reason = recheck ]; then recheck; else seal 3; fi ;;`,
      { pipeline: "express", limits: { mutation: 0 } },
    );
    await scene.exits(3, ["run", "add"]);
    await scene.exits(0, ["answer", "1", "2"]);
    await scene.exits(3, ["modify", "drop the signs"]);
    assert.deepEqual(reasons(scene).slice(2, 5), ["seal modify", "build modify", "seal rework"]);
    const before = turns(scene).length;
    await scene.exits(3, ["modify", "drop the signs"]);
    assert.deepEqual(reasons(scene).slice(before), ["build modify", "seal rework"]);
    assert.match(scene.read("calc.sh", (await scene.state()).worktree_path), /#-/);
  },
);

scenario("long feedback to the sealer enters the brief whole, but for sealed lines", async (scene) => {
  givenCalculator(scene, "build-1) build right ;;", { pipeline: "express", limits: { mutation: 0 } });
  await scene.exits(3, ["run", "add"]);
  const said = `${"Think of it like this. ".repeat(20)}Zero is an error:\n    and  say so`;
  await scene.exits(3, ["modify", "--step", "seal", `${said}\n${SECRET} adds_zero 0 0 0`]);
  const { entries } = (await scene.state()).details.find(({ title }) => title === "Brief");
  assert.equal(entries.at(-1).text, said);
});

scenario("a rewind sends the answers that are pending, so no step starts again on a rejected guess", async (scene) => {
  given(scene, `good; [ $turn != 1 ] || { ${ask(SIGNS)} }`);
  await scene.exits(3, ["run", "write"]);
  await scene.exits(0, ["answer", "1", "2"]);
  await scene.exits(0, ["rewind", "--to", "doc"]);
  await scene.exits(3, ["resume"]);
  assert.match(promptOf(scene, "doc", 2), /what was assumed: They are dropped/);
  assert.doesNotMatch(promptOf(scene, "doc", 2), /Assumed: They count/);
  assert.equal(turns(scene).length, 2);
});

scenario("an attempt that is picked later is given the answer that only the winner had (slow)", async (scene) => {
  const builder = agent(
    scene,
    calculatorScript(`build-*) if ${OVERRULED}; then build flawed; else build right; ${ask(SIGNS)} fi ;;`),
    "builder",
  );
  givenCalculator(scene, "", {
    agents: { one: builder, two: builder },
    limits: { mutation: 0 },
    phases: [{ id: "work", steps: [{ id: "build", uses: "build", agents: ["one", "two"] }] }],
  });
  await scene.exits(3, ["run", "add"]);
  const [{ id, step }] = (await scene.state()).questions;
  await scene.exits(0, ["answer", String(id), "2"]);
  await scene.exits(3, ["modify"]);
  // The two are equal, so the first has won.
  for (const name of ["two", "one"]) {
    await scene.exits(3, ["pick", name]);
    assert.match(scene.read("calc.sh", (await scene.state()).worktree_path), /#-/, name);
  }
  assert.deepEqual(reasons(scene).slice(2), [`${step} modify`, `${step} modify`]);
});
