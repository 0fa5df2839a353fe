import assert from "node:assert/strict";
import { copyingAgent, finishes, isCutOff } from "../contracts/support/copying_agent.ts";
import { scenario } from "../support/scene.ts";
import { NOTES } from "./notes.ts";

const RUN = ["run", "--pipeline", "recon", "Review the uploader"];
const CLEAN = Object.fromEntries(Object.entries(NOTES).map(([step, files]) => [`${step}-1`, finishes(files)]));

/** A step, what is broken, the file, the edit that breaks it, and the finding. */
const BREAKAGES = [
  [
    "1a",
    "plan",
    "analysis-plan.yml",
    ["none", "manual"],
    /analysis-plan.yml:2: units\[0\]: .*"build_command" is missing/,
  ],
  [
    "1a",
    "headings",
    "build-model.md",
    ["# Toolchain", "# Toolchains"],
    /"Toolchains" \(line 1\); did you mean "Toolchain"/,
  ],
  ["1b", "frontmatter", "threat-model.md", ["draft", "wip"], /threat-model.md:3: status: found "wip"/],
  ["1b", "citation", "attack-surface.md", ["README.md:1", "app.py:3"], /attack-surface.md:5: cites app.py:3, but/],
  ["1b", "headings", "threat-model.md", [/^#/gm, "##"], /threat-model.md:6: found "## Summary" \(H2\)/],
  [
    "1c",
    "headings",
    "sandbox-plan.md",
    [/# Isolation[^]*/, ""],
    /sandbox-plan.md: the heading "# Isolation" is missing/,
  ],
  ["1c", "plan", "sandbox-plan.md", [/$/, "\n```sh\ndocker ru"], /sandbox-plan.md:26: .*inside the code fence/],
];

const turnsOf = (agent, step) => agent.turns().filter((line) => line.startsWith(step));

scenario("recon runs its three steps, waits once, and delivers only notes", async (scene) => {
  const agent = copyingAgent(scene, CLEAN);
  const { stdout } = await scene.exits(3, RUN);
  assert.deepEqual(agent.turns(), ["1a-1 start new", "1b-1 start new", "1c-1 start new"]);
  assert.match(stdout, /CHECKPOINT 1[^]*1 entry point[^]*2 abuse paths[^]*High/);
  assert.match(agent.prompt("1b-1"), /Review the uploader[^]*About Toolchain[^]*`# Attacker model`/);

  assert.match((await scene.exits(3, ["approve"])).stdout, /gatehouse approve --no-commit/);
  await scene.exits(0, ["approve", "--merge"]);
  const delivered = scene.git("diff", "--name-only", "HEAD~", "HEAD").split("\n");
  assert.deepEqual(delivered, Object.values(NOTES).flatMap(Object.keys).sort());
  await scene.exits(0, ["check", "--pipeline", "recon"]);
});

for (const step of Object.keys(NOTES)) {
  scenario(`${step}, cut off with valid files, is salvaged and costs no further turn`, async (scene) => {
    const agent = copyingAgent(scene, { ...CLEAN, [`${step}-1`]: isCutOff(NOTES[step]) });
    assert.match((await scene.exits(3, RUN)).stdout, /Medium.*salvaged/);
    assert.equal(agent.turns().length, 3);
  });

  scenario(`${step}, cut off with no files, is retried once in its session and then fails the run`, async (scene) => {
    const agent = copyingAgent(scene, { ...CLEAN, [`${step}-1`]: isCutOff() });
    await scene.exits(1, RUN);
    assert.deepEqual(agent.turns().slice(-2), [`${step}-1 start new`, `${step}-2 retry ${step}-1`]);
    const { status, failure } = await scene.state();
    assert.deepEqual([status, failure.step], ["failed", step]);
  });
}

for (const [step, what, name, edit, finding] of BREAKAGES) {
  scenario(`${step}, cut off with broken ${what}, gets one repair that names only that file`, async (scene) => {
    const path = `notes/${name}`;
    const agent = copyingAgent(scene, {
      ...CLEAN,
      [`${step}-1`]: isCutOff({ ...NOTES[step], [path]: NOTES[step][path].replace(...edit) }),
      [`${step}-2`]: finishes({ [path]: NOTES[step][path] }),
    });
    assert.match((await scene.exits(3, RUN)).stdout, /Medium.*1 repair/);
    assert.deepEqual(turnsOf(agent, step), [`${step}-1 start new`, `${step}-2 repair ${step}-1`]);
    const prompt = agent.prompt(`${step}-2`);
    assert.match(prompt, finding);
    assert.deepEqual([...new Set(prompt.match(/notes\/[\w.-]+/g))], [path]);
  });
}

scenario("recon does not accept a change outside notes", async (scene) => {
  const agent = copyingAgent(scene, {
    ...CLEAN,
    "1b-1": finishes({ ...NOTES["1b"], "README.md": "Patched.\n" }),
    "1b-2": finishes({ "README.md": scene.read("README.md") }),
  });
  await scene.exits(3, RUN);
  assert.match(agent.prompt("1b-2"), /README.md: this step may change only notes\/\*\*.*\[writes\]/);
  assert.equal(agent.turns().length, 4);
});
