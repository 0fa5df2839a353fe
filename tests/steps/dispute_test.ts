import assert from "node:assert/strict";
import { disputeExhibits } from "../../lib/verify/exhibits.ts";

const file = (path, text) => ({ path, content: Buffer.from(text), executable: false });

Deno.test("a dispute shows the one test that it names, and not its neighbours", () => {
  const adds = 'it("adds", () => {\n  const sum = add(1, 2);\n\n  check(sum);\n});';
  const halves = '@pytest.mark.parametrize("n", [\n    2,\n])\ndef test_halves(n):\n    assert half(n)';
  const files = [
    file("sealed.js", `it("adds_large", () => {\n  add(8, 9);\n});\n${adds}\nit("other", () => {});\n`),
    file("sealed.py", `import pytest\n${halves}\ndef test_other(): pass\n`),
  ];
  assert.deepEqual(disputeExhibits({ suite: {}, files: () => files }, ["adds", "halves"]), [
    { title: "Disputed sealed test: adds (sealed.js:4)", text: adds },
    { title: "Disputed sealed test: halves (sealed.py:5)", text: halves },
  ]);
});
