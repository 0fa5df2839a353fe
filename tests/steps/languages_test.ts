import assert from "node:assert/strict";
import { RUNNERS } from "../../lib/evidence/runners/table.ts";
import { SECRET } from "../support/calculator.ts";
import { needs, scenario } from "../support/scene.ts";
import { panelText, promptOf, turns } from "../support/scripted.ts";
import { givenGoProject, givenProject, goCheck, goTests, LANGUAGES } from "./support/languages.ts";

const steps = (scene) => turns(scene).map((turn) => turn.split(" ", 2).join(" "));

const cases = Object.entries(LANGUAGES).flatMap((entry) => [[...entry, "bubblewrap"], [...entry, "Landlock"]]);
for (const [name, language, mechanism] of cases) {
  scenario(`under ${mechanism}, Express delivers in a real ${name} project whose tools are at home`, async (scene) => {
    if (mechanism === "Landlock") scene.withoutBubblewrap();
    givenProject(scene, language);
    await scene.exits(3, ["run", "subtract two numbers"]);
    const state = await scene.state();
    assert.deepEqual([steps(scene), state.gap_score], [["seal start", "build start"], 0]);
    assert.match(
      panelText(state),
      new RegExp(`sealed 2 of 2 \\(${language.failedBefore} failed before[^]*project tests 2 of 2`),
    );
    assert.deepEqual(state.waiting.panel.flags.map(({ kind }) => kind), ["untested"]);
    assert.equal(state.waiting.panel.only_sealed, true);

    const shown = RUNNERS.filter(({ example }) => promptOf(scene, "seal", 1).includes(example.command));
    assert.deepEqual(shown.map(({ name }) => name), [language.runner]);
    assert.equal(scene.read("found", scene.out), "", "the builder finds nothing of the sealer's");
    assert.deepEqual(scene.filesHolding(new RegExp(`TestSealed_|${SECRET}`), scene.home), []);
    if (language.cache) assert.equal(scene.exists(language.cache, scene.home), mechanism === "Landlock");
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.git("show", "--name-only", "--format=", "main"), Object.keys(language.build)[0]);
  }, needs(...language.programs, ...mechanism === "Landlock" ? ["landlock"] : ["bwrap", "unshare"]));
}

scenario(
  "tests that still do not compile once the interface exists go back to the sealer, not the builder",
  async (scene) => {
    const { Go } = LANGUAGES;
    const wrongCall = goTests({ TestSealed_subtracts: goCheck("Sub(1)", -2), TestSealed_adds: "" });
    givenGoProject(scene, { "seal-1": { "sealed_test.go": wrongCall }, "seal-2": Go.seal });
    await scene.exits(3, ["run", "subtract two numbers"]);
    const state = await scene.state();
    assert.deepEqual([turns(scene), state.gap_score], [["seal start -", "build start -", "seal rework seal-1"], 0]);
    assert.match(promptOf(scene, "seal", 2), /sealed_test\.go:6: not enough arguments in call to Sub/);
    assert.deepEqual(scene.filesHolding(SECRET).filter((path) => !path.startsWith(`${state.run_dir}/vault/`)), []);
  },
  needs("go"),
);

scenario(
  "a builder that left out the interface is told so, and one that strayed from it after the sealer",
  async (scene) => {
    const { Go } = LANGUAGES;
    const sub = (declaration) => ({ "sub.go": `package calc\n\nfunc ${declaration}\n` });
    givenGoProject(scene, {
      "build-1": sub("Minus(a, b int) int { return a - b }"),
      "harden-1": sub("Sub(a int) int { return a }"),
      "harden-2": sub("Sub(a int) int { return a }"),
      "harden-3": Go.build,
      "seal-3": { "sealed_test.go": goTests({ TestSealed_subtracts: goCheck("Sub(9, 3)", 6), TestSealed_adds: "" }) },
    });
    await scene.exits(3, ["run", "subtract two numbers"]);
    assert.deepEqual(steps(scene).slice(2), [
      "harden harden",
      "seal rework",
      "harden harden",
      "harden harden",
      "seal recheck",
    ]);
    assert.match(promptOf(scene, "harden", 1), /does not compile\nsealed_test\.go:6: undefined: Sub/);
    assert.match(promptOf(scene, "harden", 3), /too many arguments in call to Sub/);
    assert.equal((await scene.state()).gap_score, 0);
  },
  needs("go"),
);

scenario("in Full, fixing the sealed tests brings back no checkpoint that has been approved", async (scene) => {
  const { Go } = LANGUAGES;
  const document = (...headings) => headings.map((heading) => `# ${heading}\n\n- Text.\n`).join("\n");
  givenGoProject(scene, {
    "prd-1": {
      ".gatehouse/PRD.md": document(
        "Goal",
        "User stories",
        "Scope",
        "Interface",
        "Acceptance criteria",
        "Open questions",
      ),
    },
    "arch-1": { ".gatehouse/ARCH.md": document("Components", "Data flow", "Files", "Risks") },
    "build-1": { ...Go.build, "sub_test.go": goTests({ TestSealed_adds: "" }) },
    "seal-2": { "sealed_test.go": Go.seal["sealed_test.go"].replaceAll("TestSealed", "TestSealedOnly") },
  });
  await scene.exits(3, ["run", "--pipeline", "full", "subtract two numbers"]);
  for (let approvals = 0; approvals < 3; approvals++) await scene.exits(3, ["approve"]);
  const { waiting, gap_score } = await scene.state();
  assert.match(promptOf(scene, "seal", 2), /TestSealed_adds redeclared/);
  assert.deepEqual([waiting.checkpoint, gap_score], [4, 0]);
}, needs("go"));
