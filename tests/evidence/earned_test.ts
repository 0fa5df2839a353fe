import assert from "node:assert/strict";
import { needs, scenario } from "../support/scene.ts";
import { given, panelText, reconfigure } from "../support/scripted.ts";
import { inTmux } from "../ui/support/tmux.ts";

const PRICE = "def price(kg):\n    if kg > 10:\n        return 12\n    if kg < 0:\n        return 0\n    return 5\n";
const test = (name, holds) => `import shop\nprint("ok -" if ${holds} else "not ok -", "${name}")\n`;
const HEAVY = 'hasattr(shop, "price") and shop.price(11) == 12';
const SECTIONS = "# Summary\n\nDone.\n\n# Tests\n\nAll.\n";
const SEAL = {
  "tests/sealed.py": test("heavy_costs_more", HEAVY),
  "suite.yaml": "command: PYTHONPATH=. python3 -BS tests/sealed.py\ninterface: price\ntests: [heavy_costs_more]\n" +
    "criteria: [{ text: Heavy parcels cost 12, tests: [heavy_costs_more] }]\n",
};
const NEEDS = needs("python3", "bwrap");

/** Express in a Python project. Each of the `turns`, as "step-turn", copies files in. */
function givenShop(scene, turns, config = {}) {
  scene.allow("python3");
  scene.commit({ "shop.py": "", "tests/old.py": test("loads", "True") });
  for (const [turn, files] of Object.entries({ "seal-1": SEAL, ...turns })) scene.write(files, `${scene.out}/${turn}`);
  const workspace = { test: 'for file in tests/*.py; do PYTHONPATH=. python3 -BS "$file" || exit; done' };
  given(scene, 'cp -R "$OUT/$step-$turn/." .', { pipeline: "express", workspace, ...config });
}

const kinds = ({ waiting }) => waiting.panel.flags.map(({ kind }) => kind);

scenario(
  "careless work is flagged, the revised work is High, and its panel is found from the commit",
  async (scene) => {
    givenShop(scene, {
      "build-1": {
        "shop.py": `${PRICE}# TODO: the real rates\n`,
        "requirements.txt": "made-up==9\n",
        ".gatehouse/BUILD.md": `---\nunfinished: [the rates for abroad]\n---\n${SECTIONS}`,
      },
      "build-2": {
        "shop.py": PRICE,
        "requirements.txt": "",
        "tests/new.py": test("prices", HEAVY),
        ".gatehouse/BUILD.md": `---\nunfinished: None\n---\n${SECTIONS}`,
      },
    });
    await scene.exits(3, ["run", "price parcels"]);
    const careless = await scene.state();
    assert.deepEqual(kinds(careless), ["unfinished", "shortcut", "dependency", "untested"]);
    assert.equal(careless.waiting.panel.confidence.level, "low");

    const { stdout } = await scene.exits(3, ["modify", "--step", "build", "finish it"]);
    assert.match(stdout, /Looking for lines that no test holds: run 1 of/);
    const { panel } = (await scene.state()).waiting;
    assert.deepEqual(panel.confidence, { level: "high", reasons: ["tests hold the change; 1 of 1 criterion proved"] });
    assert.deepEqual(panel.survivors, [{ path: "shop.py", line: 4, mutant: "the condition is always false" }]);
    assert.deepEqual(panel.criteria, [
      { id: null, text: "Heavy parcels cost 12", tests: ["heavy_costs_more"], status: "proved" },
    ]);

    await scene.exits(0, ["approve", "--branch", "priced"]);
    assert.equal(scene.git("show", "priced:shop.py"), PRICE.trimEnd());
    const { run_dir, checkpoints } = JSON.parse((await scene.exits(0, ["status", "--json", "--run", "priced"])).stdout);
    assert.deepEqual(checkpoints[1].panel, JSON.parse(JSON.stringify(panel).replace("→ main", "→ priced")));
    assert.match(scene.read("evidence.md", run_dir), /cost 12 \(proved: heavy[^]*shop\.py:4: no test fails if/);
    const commit = scene.git("rev-parse", "--short", "priced");
    assert.match((await scene.exits(0, ["status", "--run", commit])).stdout, /High \(tests hold the change/);
    assert.match((await scene.exits(2, ["status", "--run", "main"])).stderr, /No run has delivered the commit/);
  },
  NEEDS,
);

scenario("where only sealed tests hold the change, the setting or Approve keeps them", async (scene) => {
  givenShop(scene, { "build-1": { "shop.py": PRICE, ".gatehouse/BUILD.md": SECTIONS } }, {
    delivery: { with_tests: true },
  });
  await scene.exits(3, ["run", "price parcels"]);
  const kept = await scene.state();
  assert.deepEqual([kinds(kept), kept.waiting.panel.confidence.level], [[], "high"]);
  assert.match(panelText(kept), /with the sealed tests/);
  reconfigure(scene, { delivery: {} });
  await scene.exits(3, ["resume"]);
  await inTmux(scene, async (terminal) => {
    await terminal.run("gatehouse attach");
    await terminal.shows("only sealed tests hold the change", "What is merged");
    await terminal.step(["1"], "t with the sealed tests");
    await terminal.step(["t"], "was delivered");
  });
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "shop.py\ntests/sealed.py");
}, needs("python3", "bwrap", "tmux"));

scenario("the search for lines that no test holds ends with its budget, though a mutant never does", async (scene) => {
  const endless = "import shop\nwhile shop.price(11) == 5: pass\n" + test("prices", HEAVY);
  const files = { "shop.py": PRICE, "tests/new.py": endless, ".gatehouse/BUILD.md": SECTIONS };
  givenShop(scene, { "build-1": files }, {
    limits: { mutation: "2s" },
    pipeline: undefined,
    phases: [{ id: "build", uses: "build", checkpoint: false }],
  });
  const { stdout } = await scene.exits(3, ["run", "price parcels"]);
  assert.doesNotMatch(stdout, /run 2 of/);
  const { panel } = (await scene.state()).waiting;
  assert.deepEqual([panel.survivors, panel.confidence.level], [[], "high"]);
}, NEEDS);
