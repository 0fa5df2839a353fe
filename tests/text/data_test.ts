import assert from "node:assert/strict";
import { parseJsonDocument } from "../../lib/text/json.ts";
import { parseYaml, parseYamlDocument, YamlError } from "../../lib/text/yaml.ts";

function assertRefused(parse, cases) {
  for (const [text, expected] of cases) {
    assert.throws(() => parse(text), (error) => {
      assert.ok(error instanceof YamlError, String(error));
      assert.match(`${error.line}: ${error.message}`, expected);
      return true;
    }, text.slice(0, 80));
  }
}

Deno.test("dates and YAML 1.1's yes and no stay text", () => {
  assert.deepEqual(parseYaml("day: 2026-01-02\ncountry: no\nid: 1"), { day: "2026-01-02", country: "no", id: 1 });
});

Deno.test("anchors and merges are resolved, and a map's own keys win", () => {
  assert.deepEqual(parseYaml("a: &a { x: 1, y: 2 }\nb: { y: 3, <<: *a }\nc: *a"), {
    a: { x: 1, y: 2 },
    b: { x: 1, y: 3 },
    c: { x: 1, y: 2 },
  });
});

Deno.test("document markers around the one document are allowed", () => {
  assert.deepEqual(parseYaml("%YAML 1.2\n---\na: 1\n...\n"), { a: 1 });
  assert.deepEqual(parseYaml("---\na: 1\n---\n"), { a: 1 });
});

Deno.test("a key named __proto__ is data like any other", () => {
  assert.deepEqual(Object.keys(parseYaml("__proto__: { polluted: true }")), ["__proto__"]);
});

Deno.test("a value is located by its path, and an absent one by its parent", () => {
  const yaml = parseYamlDocument("units:\n  - path: a\n  - path: b\n");
  assert.deepEqual(yaml.locate(["units", 1, "path"]), { line: 3, column: 11 });
  assert.deepEqual(yaml.locate(["units", 1, "path"], "key"), { line: 3, column: 5 });
  assert.equal(yaml.locate(["units", 1, "language"]).line, 3);
  assert.equal(parseJsonDocument('{\n\t"a": [\n\t\t1,\n\t\t2\n\t]\n}').locate(["a", 1]).line, 4);
});

Deno.test("broken YAML is refused with its line and its cause", () => {
  assertRefused(parseYaml, [
    ["a:\n\tb: 1\n", /^2: YAML cannot be indented with tabs/],
    ["a: 1\nb: 2\na: 3\n", /^3: duplicate key "a"/],
    ["```yaml\na: 1\n```\n", /^1: the whole file is wrapped in a code fence/],
    ["a: 1\nb:\u00a02\n", /^2: a non-breaking space/],
    ["a:\n\u00a0\u00a0b: 1\n", /^2: a non-breaking space/],
    ["a: 1\nb: Note: this\n", /^2: a value that holds ": " must be in quotes/],
    ["a: 1\nb: [# Scope, # Risks]\nc: 2\n", /^2: "#" starts a YAML comment/],
    ["a: {{goal}}\n", /^1: .*"\{\{" in quotes/],
    ["a: *.md\n", /^1: .*put text that starts with "\*" in quotes/],
    ["a: 1\n---\nb: 2\n", /^2: a second YAML document/],
    ["a: 1\n<<<<<<< HEAD\nb: 2\n=======\n", /^2: a merge conflict marker/],
  ]);
});

Deno.test("runaway aliases and nesting are refused", () => {
  const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]`);
  assertRefused(parseYaml, [
    [["k0: &k0 x", ...levels].join("\n"), /aliases expand to too much data/],
    ["a: &a [*a]", /no anchor before the alias/],
    ["[".repeat(100_000), /nested more than 100 levels/],
    ["- ".repeat(100_000) + "x", /nested more than 100 levels/],
  ]);
  assertRefused(parseJsonDocument, [["[".repeat(5000) + "]".repeat(5000), /nested more than 100 levels/]]);
});

Deno.test("broken JSON is refused with its line and its cause", () => {
  assertRefused(parseJsonDocument, [
    ['{\n"a": 1,\n}', /^2: .*no comma before a closing bracket/],
    ['{\n// why\n"url": "http://x"}', /^2: .*no comments/],
    ["{\n'a': 1}", /^2: .*straight double quotes/],
    ['{"a":\nNaN}', /^2: .*a word outside double quotes/],
    ['{"a": [\n"cut of', /^2: .*ends before its brackets are closed/],
    ['```json\n{"a": 1}\n```', /^1: .*wrapped in a code fence/],
    ['{"a": "b:",\n"a": 2}', /^2: duplicate key "a"/],
    [" \n", /the file is empty/],
  ]);
});
