import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { describeContract } from "../../lib/contracts/describe.ts";
import { fixHeadings } from "../../lib/contracts/fix.ts";
import { load } from "../config/support/project.ts";
import { assertLines, findingsOf, inFolder, printed } from "./support/folder.ts";

/** The contract for `a.md` with these `headings`, read as a configuration is. */
function contractOf(headings) {
  const written = typeof headings === "string" ? headings : JSON.stringify(headings);
  const text =
    `phases:\n  - id: a\n    prompt: Go.\n    artifacts:\n      - path: a.md\n        headings: ${written}\n`;
  return load({ "gatehouse.yaml": text }).pipeline.phases[0].steps[0].contract;
}

function judged(text, headings) {
  return inFolder({ "a.md": text }, (root) => printed(root, contractOf(headings).artifacts));
}

function fixed(text, headings) {
  return inFolder({ "a.md": text }, (root) => {
    fixHeadings(root, contractOf(headings).artifacts);
    return fs.readFileSync(join(root, "a.md"), "utf8");
  });
}

const RULES = [{
  heading: "## Rules",
  headings: { pattern: "### Rule: *", contains: "SHALL|MUST", headings: [{ pattern: "#### Example: *" }] },
}];
const GOOD = `## Rules
### Rule: A
It SHALL work.
#### Example: a
Text.
### Rule: B
It MUST last.
#### Example: b
Text.
#### Example: c
Text.
## Notes
Text.
`;

Deno.test("a pattern needs one heading, and each heading that fits must keep its rules", () => {
  assert.deepEqual(judged(GOOD, RULES), []);
  assertLines(judged("## Rules\nText.\n", RULES), /^a.md:1: a heading like "### Rule: \*" is missing under "## Rules"/);
  assertLines(
    judged(GOOD.replace("#### Example: a\n", "").replace("MUST", "may").replace("c\nText.", "c"), RULES),
    /^a.md:2: .*"#### Example: \*" is missing under "### Rule: A" \[heading-missing\]/,
    /^a.md:5: found no match under "### Rule: B"; .*\/SHALL\|MUST\/ \[section-content\]/,
    /^a.md:9: found nothing under "#### Example: c".*\[section-empty\]/,
  );
});

Deno.test("a nested heading counts only under its own parent", () => {
  const headings = [{ heading: "## A", headings: "### Notes" }, { heading: "## B", headings: "### Notes" }];
  assertLines(judged("## A\na\n## B\n### Notes\nb\n", headings), /:1: .*"### Notes" is missing under "## A"/);
  const twice = [{ heading: "## A", headings: "### Notes" }, "## Notes"];
  assertLines(judged("## A\n### Notes\na\n", twice), /"## Notes" is missing/);
  assertLines(judged("## A\na\n## Notes\nb\n", twice), /"### Notes" is missing under "## A"/);
});

Deno.test("a pattern is read as leniently as a title, but its words stay whole", () => {
  const fits = (pattern, title) => judged(`# ${title}\na\n`, [{ pattern: `# ${pattern}` }]).length === 0;
  for (const title of ["RULE: a", "**Rule:** a", "1. Rule : a", "Rule：a", "🎯 Rule: a"]) {
    assert.ok(fits("Rule: *", title), title);
  }
  assert.ok(fits("Story * - * (Priority: P*)", "Story 1 – Log in (Priority: P1)"));
  assert.ok(fits("* Requirements", "ADDED Requirements *(draft)*") && fits("需求 *", "需求1") && fits("1.*", "1.2 A"));
  assert.ok(!fits("Step *", "Steps taken") && !fits("Rule: *", "Rules: a") && !fits("a*ab*b", "aab"));
  assert.ok(!fits(`${"*a".repeat(40)}*b`, "a".repeat(400)));
});

Deno.test("a wrong level is one finding wherever it is nested, and a fix restores the document", () => {
  const slips = [
    ["## Rules", "# Rules"],
    ["## Rules", "#### Rules"],
    ["### Rule: B", "## Rule: B"],
    ["### Rule: B", "#### Rule: B"],
    ["#### Example: a", "### Example: a"],
    ["#### Example: c", "## Example: c"],
    ["#### Example: c", "##### Example: c"],
  ];
  for (const [right, wrong] of slips) {
    const text = GOOD.replace(right, wrong);
    assertLines(judged(text, RULES), new RegExp(`found "${wrong}" .*expected "${right}" .*heading-level`));
    assert.equal(fixed(text, RULES), GOOD, wrong);
  }
  assert.equal(fixed(GOOD.replace(/^#/gm, ""), RULES), GOOD.replace("## Notes", "# Notes"));
});

Deno.test("a pattern without a label claims other levels only when it has no heading of its own", () => {
  const phases = [{ pattern: "## Phase *" }];
  assert.deepEqual(judged("# Phase plan\n## Phase 1\na\n### Phase 1 notes\nb\n", phases), []);
  assert.equal(fixed("### Phase 1\na\n### Phase 2\nb\n", phases), "## Phase 1\na\n## Phase 2\nb\n");
  const mixed = "# Phase plan\n### Phase 1\na\n";
  assert.equal(fixed(mixed, phases), mixed);
  assertLines(judged("# Title\na\n", [{ pattern: "## *" }]), /heading-missing/);
});

Deno.test("a missing nested heading gets the hint from its own parent", () => {
  const text = GOOD.replace("#### Example: a", "**Example: a**").replaceAll("#### Example", "#### Exmaple");
  assertLines(judged(text, RULES), /:4: .*"### Rule: A": line 4 has it as bold/, /:8: .*found "Exmaple: b"/);
});

Deno.test("any of a heading's alternatives will do, and a fix keeps the one that was written", () => {
  const why = [{ heading: "## Why", also: ["Motivation", "## 动机"] }];
  for (const title of ["Why", "1. MOTIVATION", "一、动机"]) assert.deepEqual(judged(`## ${title}\na\n`, why), []);
  assertLines(
    judged("## Motivaton\na\n", why),
    /"## Why" or "## Motivation" or "## 动机" is missing.*mean "Motivation"/,
  );
  assert.equal(fixed("# 动机\na\n", why), "## 动机\na\n");
  assert.deepEqual(judged("# Case: a\nb\n", [{ pattern: "# Rule: *", also: "Case: *" }]), []);
});

Deno.test("min_items 0 lets a section be empty, but not in the plan of a run that was stored without that meaning", () => {
  const text = "# Title\n# Scope\na\n";
  assert.deepEqual(judged(text, [{ heading: "# Title", min_items: 0 }, "# Scope"]), []);
  assertLines(findingsOf(text, { headings: [["# Title", { min_items: 0 }]] }), /section-empty/);
});

Deno.test("contains searches the source under a heading, by lines, and never runs away", () => {
  const lacks = (contains, body) => judged(`# MUST\n${body}\n# Next\nMUST\n`, [{ heading: "# MUST", contains }]).length;
  assert.equal(lacks("MUST", "text"), 1);
  assert.equal(lacks(["^- \\*\\*WHEN\\*\\*", "(?i)then$", "é"], "a\r\n## Inner\r\n- **WHEN** e\u0301 THEN\r\n"), 0);
  assert.equal(lacks("MUST NOT", "It MUST\u00a0NOT."), 0);
  assert.equal(lacks(["a", "b", "c"], "b"), 2);
  assert.equal(lacks(["^(a+)+$", ".*.*.*.*\\d"], `${"a".repeat(50_000)}!`), 2);
  assertLines(judged(`# A\n${"a\n".repeat(200_000)}`, [{ heading: "# A", contains: ".{1000}" }]), /too much text/);
});

Deno.test("a mistake in a heading's rules is refused where it stands", () => {
  const cases = {
    "[{ heading: '# A', contains: '(a' }]": /:6:48: "\(a" is not a regular expression: missing closing \): `\(a`/,
    "[{ heading: '# A', contains: [a, '(?=b)'] }]": /:6:52: .*lookarounds and back references are not supported/,
    "[{ heading: '# A', contains: '(a{999}){999}' }]": /invalid repeat count/,
    "[{ heading: '# A', contains: '.{999}.{999}.{999}' }]": /repeats too much/,
    "[{ heading: '# A', contains: \"\\bMUST\\b\" }]": /backspace; use single quotes/,
    "[{ pattern: 'Rule: *' }]": /a pattern is one line that starts with its level, as in "# Rule: \*"/,
    "[{ pattern: '# Rule: .*' }]": /a pattern is not a regular expression/,
    "[{ pattern: '# Step \\d+' }]": /a pattern is not a regular expression/,
    "[{ pattern: '# *', heading: '# A' }]": /not both/,
    "[{ min_items: 1 }]": /"heading" is missing/,
    "{ heading: '## A', headings: { heading: '## B' } }": /:6:59: "## B" cannot stand under "## A"/,
    "[{ heading: '## A', also: ['# B'] }]": /has the level of "## A"; write "B"/,
    "[{ heading: '# A', headings: [{ patern: '## *' }] }]": /:6:51: unknown key "patern" \(did you mean "pattern"/,
    "[{ heading: '# A', forbid: [{ text: a, incode: true }] }]": /unknown key "incode" \(did you mean "in_code"/,
  };
  for (const [headings, message] of Object.entries(cases)) assert.throws(() => contractOf(headings), message, headings);
});

Deno.test("the first prompt states patterns, alternatives, nesting and content", () => {
  const title = { heading: "# Title", also: "Name", min_items: 0, forbid: { text: "`X`", in_code: true } };
  const lines = [
    "    - `# Title` or `# Name` (may have nothing under it; without `` `X` `` (not even in code))",
    "    - `## Rules`, and under it:",
    "      - `### Rule: *` (one or more, with your own words in place of `*`; the text under it has a match for the " +
    "regular expression `SHALL|MUST`), and under each:",
    "        - `#### Example: *` (one or more, with your own words in place of `*`)",
  ];
  assert.deepEqual(describeContract(contractOf([title, ...RULES])).split("\n").slice(-4), lines);
});
