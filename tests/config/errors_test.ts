import assert from "node:assert/strict";
import * as fc from "fast-check";
import { UsageError } from "../../lib/errors.ts";
import { assertRefused, load, stepWith, USER_FILE } from "./support/project.ts";

const withArtifact = (...lines) => stepWith("artifacts:", "  - path: a.md", ...lines.map((line) => `    ${line}`));

Deno.test("an unknown key is given with file, line, column and the key that was meant", () => {
  assertRefused(
    [withArtifact('heading: ["# A"]'), /^gatehouse.yaml:6:9: unknown key "heading" \(did you mean "headings"\?\)$/],
    ["limit: { retries: 1 }", /^gatehouse.yaml:1:1: unknown key "limit" \(did you mean "limits"\?\)$/],
    ["agents:\n  a: { knd: claude }", /^gatehouse.yaml:2:8: unknown key "knd" \(did you mean "kind"\?\)$/],
    [stepWith("outputs: [a.md]"), /:4:5: unknown key "outputs" \(did you mean "artifacts"\?\)$/],
    ["workspace: { banana: 1 }", /:1:14: unknown key "banana"; the keys here are setup, .*sandbox/],
    [{ [USER_FILE]: "\nlimits: { retrys: 1 }" }, /^xdg\/gatehouse\/config.yaml:2:11: .*"retries"/],
  );
});

Deno.test("a wrong value says what was expected and what was found, and several are listed at once", () => {
  assertRefused(
    ["agents: { a: { kind: clade } }", /:1:22: "kind" must be one of .* \(did you mean "claude"\?\)/],
    [
      "limits:\n  timeout: soon\n  retries: -1",
      /:3:12: "retries" must be at least 0\n.*:2:12: "timeout" must be a duration/,
    ],
    ["limits: { repairs: 1.5 }", /"repairs" must be a whole number, but found the number 1.5$/],
    ["limits: { cost_usd: '1,50' }", /"cost_usd" must be an amount/],
    ["phases: []", /:1:9: "phases" must not be an empty list/],
    ["phases:\n  - prompt: Go.", /:2:5: "id" is missing/],
    ["- a", /:1:1: the file must be a map/],
    [stepWith("checkpoint: maybe"), /:4:17: "checkpoint" must be true or false/],
  );
});

Deno.test("YAML's traps are named", () => {
  assertRefused(
    [withArtifact("headings:", "  - # Scope"), /:7:\d+: .*put a heading in quotes/],
    [withArtifact("headings: [Scope]"), /:6:20: a heading is one line that starts with its level, as in "# Scope"/],
    [stepWith("checks:", "  - echo a: b"), /:5:9: .*must be in quotes/],
    [stepWith("checks:", "  - ! grep TODO a.md"), /:5:\d+: YAML reads a leading "!" as a tag/],
    [stepWith("checks: [make\u00a0lint]"), /:4:14: .*non-breaking space/],
    ["limits:\n\tretries: 1", /^gatehouse.yaml:2:1: YAML cannot be indented with tabs/],
    [stepWith("artifacts: [{ path: n/{a,b}.md }]"), /:4:27: .*put the whole value in quotes/],
    [stepWith("prompt: Again."), /:4:5: duplicate key "prompt"/],
  );
});

Deno.test("a file that would be ignored, or is over 1 MiB, is refused", () => {
  assertRefused(
    [{ "Gatehouse.yaml": "" }, /Gatehouse.yaml is not read: .*lower case/],
    [{ "gatehouse.yaml": "", "gatehouse.yml": "" }, /both gatehouse.yaml and gatehouse.yml/],
    ["#".repeat(1024 * 1024 + 1), /^gatehouse.yaml is too large: .*1 MiB/],
    [{}, /\/absent.yaml does not exist/, { config: "/absent.yaml" }],
  );
});

Deno.test("no path may leave the workspace", () => {
  for (const path of ["../a.md", "/etc/a.md", "~/a.md", "a/../../b", "{a,..}/b", "C:\\a.md"]) {
    assertRefused(
      ...["artifacts", "inputs", "writes", "for_each"].map((key) => [stepWith(`${key}: '${path}'`), /:4:.*outside/]),
      [stepWith(`metrics: { n: '${path}' }`), /:4:19: .*outside the workspace/],
      [`workspace: { copy: ['${path}'] }`, /:1:21: .*outside the workspace/],
    );
  }
  assertRefused(
    [stepWith("artifacts: [.git/config]"), /inside .git/],
    [stepWith("artifacts: [notes\\a.md]"), /separate folders with "\/"/],
    [stepWith("artifacts: ['{{goal}}.md']"), /cannot be part of a path/],
  );
});

Deno.test("a fallback must exist and must not lead back", () => {
  const agents = (...pairs) =>
    `agents:\n${pairs.map(([a, b]) => `  ${a}: { kind: codex, fallback: ${b} }\n`).join("")}`;
  assertRefused(
    [agents(["a", "a"]), /:2:31: fallback cycle: a -> a/],
    [agents(["a", "b"], ["b", "c"], ["c", "b"]), /:3:31: fallback cycle: b -> c -> b/],
    [{ [USER_FILE]: agents(["a", "b"]), "gatehouse.yaml": agents(["b", "a"]) }, /fallback cycle: a -> b -> a/],
    [agents(["local", "locl"]), /no agent is named "locl"/],
  );
});

Deno.test("steps and phases that cannot work are refused", () => {
  assertRefused(
    ["phases: [{ id: a }]", /a step needs "prompt"/],
    [stepWith("run: make"), /:3:5: "prompt" makes no sense in a step with "run"/],
    [stepWith("prompt_file: a.md"), /not both/],
    [stepWith("steps: [{ run: make }]"), /:3:5: this phase has "steps"/],
    [stepWith("agent: bilder"), /:4:12: no agent is named "bilder" \(did you mean "builder"\?\)/],
    ["phases: [{ id: a, run: x }, { id: A, run: x }]", /:1:35: duplicate phase id/],
    ["phases: [{ id: delivery, run: x }]", /Delivery is appended/],
    ["phases: [{ id: ../a, run: x }]", /"id" must be at most 60 letters/],
    ["phases: [{ id: a, uses: harden }]", /needs an earlier "uses: seal"/],
    ["phases: [{ id: a, prompt: 'Do {{gaol}}' }]", /did you mean "\{\{goal\}\}"/],
    ["phases: [{ id: a, prompt: 'Do {{item}}' }]", /only in a step with "for_each"/],
    ["phases: [{ id: a, prompt_file: p.md }]", /:1:32: p.md does not exist/],
    [{ "gatehouse.yaml": "phases: [{ id: a, prompt_file: p.md }]", "p.md": "Do\nthis {{gaol}}" }, /^p.md:2:6: unknown/],
    [stepWith("for_each: packages/*/"), /:4:15: "for_each" matches files, not folders/],
    ["phases: [{ id: a, uses: validate, inputs: a.md }]", /:1:35: "inputs" makes no sense/],
    [stepWith("artifacts: [{ path: a.toml, schema: { required: [a] } }]"), /:4:33: .*with a command in "checks"/],
    ["agents: { a: { kind: command } }", /needs "command"/],
    ["pipeline: expres", /:1:11: unknown pipeline "expres" \(did you mean "express"\?\)/],
    [`pipeline: full\n${stepWith()}`, /"pipeline" or "phases", not both/],
    [{ "gatehouse.yaml": "pipeline: p.yml", "p.yml": `${stepWith()}limits: {}` }, /^p.yml:4:1: .*only "phases"/],
    [withArtifact("min_count: 2"), /use a glob/],
    [withArtifact("schema: { type: object }"), /for a Markdown file use "frontmatter"/],
  );
});

Deno.test("a mistake in a schema, which would let every file pass, is refused where it stands", () => {
  const inFile = (text) => ({ "gatehouse.yaml": withArtifact("frontmatter: s.json"), "s.json": text });
  assertRefused(
    [withArtifact("frontmatter: { requird: [a] }"), /:6:24: .*\(did you mean "required"\?\)/],
    [withArtifact("frontmatter: { status: draft }"), /this is not a JSON Schema/],
    [withArtifact("frontmatter: { required: status }"), /must be a list of field names/],
    [inFile('{"properties": {\n"a": {"type": "str"}}}'), /^s.json:2:15: unknown type "str"/],
    [withArtifact("frontmatter: { required: [a], a: { enum: [b] } }"), /:6:39: .*goes under "properties"/],
    [withArtifact("frontmatter: { title: { type: string } }"), /goes under "properties"/],
    [withArtifact("frontmatter: { properties: { a: { format: datetime } } }"), /did you mean "date-time"/],
    [withArtifact("frontmatter: { properties: { a: { enum: [] } } }"), /empty "enum"/],
    [withArtifact("frontmatter: https://example.invalid/s.json"), /not fetched from a URL/],
    [inFile('{"pattern": "("}'), /not a regular expression/],
    [inFile('{"$ref": "other.json"}'), /leads nowhere/],
    [inFile('{\n"type": "object",\n}'), /^s.json:2:17: not valid JSON/],
  );
});

Deno.test("any value under any key is loaded, or refused with its place", async () => {
  const keys = fc.constantFrom(
    ...`id name steps uses run agent prompt prompt_file inputs for_each artifacts writes checks metrics path headings
    heading min_count schema frontmatter required properties type $ref $id kind command env fallback __proto__`.split(
      /\s+/,
    ),
  );
  const words = fc.constantFrom(
    "a",
    "# A",
    "a.yml",
    "*",
    "{a,b}",
    "[",
    "{{item}}",
    "",
    "seal",
    "command",
    "constructor",
  );
  const value = fc.anything({
    key: keys,
    values: [words, fc.nat(3), fc.boolean(), fc.constant(null)],
    maxDepth: 2,
    maxKeys: 2,
  });
  const map = fc.dictionary(keys, value, { maxKeys: 2 });
  const configs = fc.oneof(
    map.map((own) => ({ phases: [{ id: "a", prompt: "Go.", ...own }] })),
    map.map((own) => ({ phases: [{ id: "a", run: "x", artifacts: [{ path: "a.yml", ...own }] }] })),
    map.map((schema) => ({ phases: [{ id: "a", run: "x", artifacts: [{ path: "a.yml", schema }] }] })),
    map.map((own) => ({ agents: { a: { kind: "codex", ...own } } })),
  );
  const property = fc.property(configs, (config) => {
    try {
      load(JSON.stringify(config));
    } catch (error) {
      assert.ok(error instanceof UsageError, error.stack);
      assert.match(error.message, /^gatehouse.yaml:1:\d+: /);
      assert.doesNotMatch(error.message, /undefined|\[object|Invalid/);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});
