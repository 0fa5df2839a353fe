import assert from "node:assert/strict";
import { readConcerns } from "../../../lib/evidence/flags/concerns.ts";

Deno.test("two concerns are found in each of the layouts that models use", () => {
  const layouts = [
    "- Clear is lazy.\n- Order changed.\n",
    "# Concerns\n\n1. Clear is\n   lazy.\n2) Order changed.\n",
    "## Open questions\n\nTwo things need a decision:\n\n* [ ] **Clear is lazy.**\n\n* Order changed.\n\n---\n",
    "Clear is lazy.\n\nOrder changed.",
    "• Clear is lazy.\n• Order changed.\n",
    "---\nstep: build\n---\n<!-- one item each -->\n- Clear is lazy.\n- Order changed.\n- Order changed.\n- None\n",
    "| Concern |\n| --- |\n| Clear is lazy. |\n| Order changed. |\n",
    "# Cache change\n\n## Clear is lazy.\n\n## Order changed.\n",
    "# Cache change\n\n## Behaviour\n\n- Clear is lazy.\n\n## Tests\n\nNone.\n\n## Guesses\n\n- Order changed.\n",
  ];
  for (const text of layouts) assert.deepEqual(readConcerns(text), ["Clear is lazy.", "Order changed."], text);
});

Deno.test("what is nested in a concern, or stands under its heading, stays with it", () => {
  assert.deepEqual(readConcerns("- `__len__` is lazy:\n  - for LRU\n  - for TTL\n\n  Decide.\n"), [
    "`__len__` is lazy: for LRU for TTL Decide.",
  ]);
  assert.deepEqual(
    readConcerns(
      "# Concerns\n## 1. Clear is lazy\nSee:\n```\n- clear()\n```\nIs that fine?\n## Concern 2: Approval\nIt changed.",
    ),
    ["Clear is lazy: See: - clear() Is that fine?", "Approval: It changed."],
  );
});

Deno.test("a file that says there is nothing has no concerns, and one that only starts that way has", () => {
  const nothing = [
    "",
    "\n",
    "# Concerns\n",
    "None.",
    "- none",
    "_N/A_",
    "(none)",
    "# Concerns\n\nNo concerns.\n",
    "# No concerns",
  ];
  const wordy = [
    "No open concerns at this time.",
    "Nothing to report: it only adds a function.",
    "There are no concerns.",
  ];
  for (const text of [...nothing, ...wordy]) assert.deepEqual(readConcerns(text), [], text);
  const something = [
    "None of the subclasses see clear().",
    "No concerns, but the order changed.",
    "Nothing validates the input.",
    "None, the old default, is now refused.",
    "None: is now refused as a key, however it is passed.",
  ];
  for (const text of something) assert.deepEqual(readConcerns(text), [text]);
});

Deno.test("a concern holds no escape sequence, and a very long one is cut", () => {
  assert.deepEqual(readConcerns("- \x1b[2JRed\x07 alert"), ["Red alert"]);
  assert.equal(readConcerns("- " + "word ".repeat(5000))[0].length, 2000);
});
