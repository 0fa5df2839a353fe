import assert from "node:assert/strict";
import { ParseError } from "../../lib/text/data.ts";
import { parseJsonDocument } from "../../lib/text/json.ts";
import { parseYaml, parseYamlDocument } from "../../lib/text/yaml.ts";

function assertRefused(parse, cases) {
  for (const [text, expected] of cases) {
    assert.throws(() => parse(text), (error) => {
      assert.ok(error instanceof ParseError, String(error));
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

Deno.test("a merged value is located where it was written, and is text or a number by where it is used", () => {
  const text = "x: &x\n  version: 1.10\nname: { <<: *x }\ncount: { <<: *x }\n1.10: true\n";
  const { value, locate } = parseYamlDocument(text, (path) => path[0] === "name");
  assert.deepEqual([value.name, value.count, value["1.10"]], [{ version: "1.10" }, { version: 1.1 }, true]);
  assert.deepEqual(locate(["count", "version"], "key"), { line: 2, column: 3 });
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
    ['a: "\\d+"\n', /^1: .*put the value in single quotes/],
    ["a: {{goal}}\n", /^1: .*"\{\{" in quotes/],
    ["a: *.md\n", /^1: .*put text that starts with "\*" in quotes/],
    ["a: 1\n---\nb: 2\n", /^2: a second YAML document/],
    ["a: 1\n<<<<<<< HEAD\nb: 2\n=======\n", /^2: a merge conflict marker/],
  ]);
});

Deno.test("runaway aliases and nesting are refused", () => {
  const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]`);
  const merges = Array.from({ length: 40 }, (_, n) => `m${n + 1}: &m${n + 1} { <<: [*m${n}, *m${n}] }`);
  assert.equal(parseYaml(`a: &a x\nb: [${"*a, ".repeat(2000)}]`).b.length, 2000);
  assertRefused(parseYaml, [
    [["k0: &k0 x", ...levels].join("\n"), /aliases expand to too much data/],
    [["m0: &m0 {}", ...merges].join("\n"), /aliases expand to too much data/],
    [`a: &a x\nb: [${"*a, ".repeat(100_000)}]`, /^2: aliases expand to too much data/],
    [`a: &a ${"x".repeat(500_000)}\nb: [*a, *a, *a, *a]`, /^2: aliases expand to too much data/],
    [`a: &a ${"[".repeat(60)}${"]".repeat(60)}\nb: ${"[".repeat(60)}*a${"]".repeat(60)}`, /nested more than 100/],
    ["a: &a 1\nb: &a { <<: *a }", /^2: no anchor before the alias/],
    ["a: &a 1\nb: { <<: *a }", /^2: "<<" must be given a map/],
    ["a: &a [*a]", /no anchor before the alias/],
    ["[".repeat(100_000), /nested more than 100 levels/],
    ["- ".repeat(100_000) + "x", /nested more than 100 levels/],
  ]);
  const nested = (levels) => '{"a":\n'.repeat(levels) + "1" + "}".repeat(levels);
  assert.deepEqual(parseJsonDocument(nested(100)).value, JSON.parse(nested(100)));
  assertRefused(parseJsonDocument, [[nested(200_000), /^102: nested more than 100 levels/]]);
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
    ['{"a": 1\n"b": 2}', /^2: .*comma expected/],
    ['{"a":\n"C:\\users"}', /^2: .*invalid unicode/],
    ['{"a":\n1\u00a0}', /^2: .*non-breaking space/],
    ['{"a": 1}\n{"a": 2}', /^2: .*end of file expected/],
    [`[${'"padding",'.repeat(210_000)}\n{"a": 1, "a": 2}]`, /^2: duplicate key "a"/],
    [" \n", /the file is empty/],
  ]);
});
