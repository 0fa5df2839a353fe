import assert from "node:assert/strict";
import { hashFiles, storeFiles } from "../../lib/steps/seal/vault.ts";
import { disputedSources } from "../../lib/steps/validate/dispute.ts";
import { scenario } from "../support/scene.ts";

const file = (path, text) => ({ path, content: Buffer.from(text), executable: false });

scenario("a dispute shows the one test that it names, and not its neighbours", (scene) => {
  const adds = 'it("adds", () => {\n  const sum = add(1, 2);\n\n  check(sum);\n});';
  const halves = '@pytest.mark.parametrize("n", [\n    2,\n])\ndef test_halves(n):\n    assert half(n)';
  const files = [
    file("sealed.js", `it("adds_large", () => {\n  add(8, 9);\n});\n${adds}\nit("other", () => {});\n`),
    file("sealed.py", `import pytest\n${halves}\ndef test_other(): pass\n`),
  ];
  storeFiles(scene.out, {}, files);
  const hardening = { dispute: { tests: ["adds", "halves"] } };
  assert.deepEqual(disputedSources({ sealed: { hash: hashFiles(files) }, hardening }, scene.out), [
    { title: "Disputed sealed test: adds (sealed.js:4)", text: adds },
    { title: "Disputed sealed test: halves (sealed.py:5)", text: halves },
  ]);
});
