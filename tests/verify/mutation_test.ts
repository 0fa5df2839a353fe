import assert from "node:assert/strict";
import { survivorsScan, untestedScan } from "../../lib/verify/mutation.ts";
import { verify } from "../../lib/verify/verify.ts";
import { needs, scenario } from "../support/scene.ts";
import { changeIn, OWNER, TESTS, workspaceIn } from "./support.ts";

const PRICE = "def price(kg):\n    if kg > 10:\n        return 12\n    if kg < 0:\n        return 0\n    return 5\n";
const tests = (...lines) =>
  `python3 -B -S - <<'END'\nimport shop\ndef ok(name, holds): print("ok -" if holds else "not ok -", name)\n` +
  `ok("loads", True)\n${lines.join("\n")}\nEND\n`;
const HELD = tests('ok("prices", [shop.price(10), shop.price(11)] == [5, 12])');
const SANDBOXED = { sandboxed: true };

/** Verifies changes to a project that has one test. */
function project(scene) {
  scene.allow("python3");
  scene.commit({ "shop.py": "", "t.sh": tests() });
  const workspace = workspaceIn(scene);
  return async (files, scan = untestedScan(SANDBOXED, OWNER)) => {
    const before = workspace.ran.length;
    const { results } = await verify(workspace, changeIn(scene, files), [TESTS, scan]);
    return { ...results.at(-1), runs: workspace.ran.length - before };
  };
}

scenario("a change is untested if the tests pass with its lines disabled, which costs one run", async (scene) => {
  const scanned = project(scene);
  const note = await scanned({ "shop.py": "# A note.\n", "notes.md": "if x: y\n" });
  assert.deepEqual([note.held, note.flags, note.runs], [undefined, [], 2]);
  const held = await scanned({ "shop.py": PRICE, "t.sh": HELD });
  assert.deepEqual([held.held, held.flags, held.runs], ["yes", [], 2]);
  for (const files of [{ "shop.py": PRICE }, { "shop.py": PRICE, "t.sh": tests("shop.price(11)") }]) {
    const { held, flags } = await scanned(files);
    assert.deepEqual([held, flags.map(({ kind, path, line }) => [kind, path, line])], ["no", [[
      "untested",
      "shop.py",
      2,
    ]]]);
  }
}, needs("python3"));

scenario("no mutant runs outside the sandbox or where tests newly fail, and a crash proves nothing", async (scene) => {
  const scanned = project(scene);
  const unconfined = await scanned({ "shop.py": PRICE }, untestedScan({ sandboxed: false }, OWNER));
  assert.deepEqual([unconfined.held, unconfined.flags, unconfined.runs], ["doubtful", [], 2]);
  const failing = await scanned({ "shop.py": PRICE, "t.sh": tests('ok("wrong", False)') });
  assert.deepEqual([failing.held, failing.flags, failing.runs], ["unknown", [], 2]);
  assert.equal((await scanned({ "shop.py": PRICE, "t.sh": tests("shop.price(11) + 1") })).held, "unknown");
}, needs("python3"));

scenario("a line that no test holds is found, and lines that are held are not", async (scene) => {
  const { survivors } = await project(scene)(
    { "shop.py": PRICE, "t.sh": HELD },
    survivorsScan(SANDBOXED, 600_000, OWNER),
  );
  assert.deepEqual(survivors, [{ path: "shop.py", line: 4, mutant: "the condition is always false" }]);
}, needs("python3"));

scenario("neither a tested edit nor a crash answers for a new function", async (scene) => {
  scene.allow("python3");
  const old = "def off(a):\n    return a * 0.5\n";
  const test =
    "import shop, unittest\nclass T(unittest.TestCase):\n    def test_off(self):\n        assert shop.off(4) == 2\n";
  scene.commit({ "shop.py": old, "test_shop.py": test, "t.sh": "python3 -B -m unittest -v 2>&1" });
  const heldBy = async (files) =>
    (await verify(workspaceIn(scene), changeIn(scene, files), [TESTS, untestedScan(SANDBOXED, OWNER)])).results.at(-1)
      .held;
  assert.equal(await heldBy({ "shop.py": old.replace("* 0.5", "/ 2") + PRICE }), "no");
  const shop = `${old}${PRICE}def total(kg):\n    twice = price(kg) * 2\n    return twice\n`;
  assert.equal(
    await heldBy({ "shop.py": shop, "test_shop.py": `${test}    def test_total(self):\n        shop.total(1)\n` }),
    "no",
  );
  assert.equal(await heldBy({ "shop.py": `${old}${PRICE}LEAST = price(1) + 1\n` }), "doubtful");
}, needs("python3"));
