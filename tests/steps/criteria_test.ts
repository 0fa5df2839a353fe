import assert from "node:assert/strict";
import { NO_TESTS } from "../../lib/evidence/report.ts";
import { claimsOf, criteriaEvidence, criteriaIn } from "../../lib/steps/criteria.ts";
import { readSuite } from "../../lib/verify/suite.ts";

const suite = (more) =>
  readSuite([{ path: "suite.yaml", content: Buffer.from(`command: x\ninterface: x\ntests: [a, b, c]\n${more}`) }]);
const failing = (...names) => ({ ...NO_TESTS, failures: names.map((name) => ({ id: name, name, message: "" })) });
const PRD =
  "# Scope\n\n- not this\n\n# Acceptance criteria\n\n1. One\n2. Two\n3. Three\n4. Four\n\n# Open questions\n\n- no\n";

const textsIn = (document) => criteriaIn(document).map(({ text }) => text);

Deno.test("criteria keep their own numbers, in groups and in several sections", () => {
  const ids = (document) => criteriaIn(document).map(({ id, text }) => `${id}${text.at(-1)}`).join(" ");
  const heading = "# Acceptance criteria\n";
  assert.equal(ids(`${heading}## Story 1\n1. a\n2. b\n## Story 2\n3. c\n## Notes for v2\n- d\n`), "1a 2b 3c");
  assert.equal(ids(`${heading}1. a\n2. b\n# Next\n${heading}1. c\n`), "1.1a 1.2b 2.1c");
  assert.equal(ids(`${heading}- 1.1 a\n- 2.1 b\n`), "1.1a 2.1b");
  assert.equal(ids(`${heading}1. a\n1. b\n`), "1a 2b");
});

Deno.test("criteria are read from a list, a table or subsections", () => {
  for (
    const body of [
      "1. **One** `x`\n   - detail\n2. Two",
      "- One x\n  detail\n\n- Two",
      "| What | More |\n| - | - |\n| One x | detail |\n| Two | |",
    ]
  ) {
    assert.deepEqual(
      textsIn(`## Acceptance Criteria\n\n${body}\n\n## Next\n\n- no\n`),
      ["One x detail", "Two"],
      body,
    );
  }
  assert.deepEqual(textsIn("# Acceptance criteria\n## AC1 One\n- a\n- b\n## AC2 Two\n- c\n"), [
    "AC1 One",
    "AC2 Two",
  ]);
  assert.deepEqual(textsIn("# Scope\n\n- no\n"), []);
});

Deno.test("each criterion of the PRD gets the result of its tests, and one that is left out is flagged", () => {
  const claimed = suite(
    "criteria: [{id: 1, tests: [a, b]}, {id: AC-02, tests: [b]}, {id: 3, tests: [c]}, {text: More}]",
  );
  const claims = claimsOf(claimed, ["# Plan", PRD], failing("a", "c"));
  const { criteria, flags } = criteriaEvidence(claims, { results: [{ suite: {}, tests: failing("c") }] });
  assert.deepEqual(criteria.map(({ id, text, status }) => `${id} ${text} ${status}`), [
    "1 One proved",
    "2 Two guard",
    "3 Three failing",
    "4 Four untested",
    "null More untested",
  ]);
  assert.deepEqual(flags.map(({ message }) => message), [
    "no sealed test shows criterion 4: Four",
    "no sealed test shows this: More",
  ]);
});

Deno.test("one sealer's test is enough for a criterion, and a suite without the key claims nothing", () => {
  const of = (by, ...ids) =>
    claimsOf(suite(`criteria: [${ids.map((id) => `{id: ${id}, tests: [a]}`)}]`), [PRD], failing(`${by}/a`), by);
  const { criteria, flags } = criteriaEvidence([...of("x", 1, 2), ...of("y", 2, 3, 4)], { results: [] });
  assert.deepEqual([criteria.map(({ tests }) => tests.join()), flags], [["x/a", "x/a,y/a", "y/a", "y/a"], []]);
  assert.equal(claimsOf(suite(""), [PRD], failing()), undefined);
});

Deno.test("a criterion that names no entry of `tests`, or says nothing, is a finding", () => {
  assert.match(suite("criteria: [{id: 1, tests: [z]}]")[0].message, /^criteria: may only name entries of `tests`\nz$/);
  assert.match(suite("criteria: [{tests: [a]}]")[0].message, /needs an `id` or a `text`/);
});
