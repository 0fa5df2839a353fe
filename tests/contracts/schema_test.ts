import assert from "node:assert/strict";
import { readFrontmatter } from "../../lib/contracts/schema.ts";
import { SAVED_FORMS } from "../text/saved_forms.ts";
import { assertLines, findingsOf, inFolder } from "./support/folder.ts";

const STATUS = { frontmatter: { required: ["status"], properties: { status: { enum: ["draft", "final"] } } } };
const unit = { required: ["path", "mode"], properties: { path: { type: "string" }, mode: { enum: ["none", "géré"] } } };
const PLAN = { schema: { type: "object", required: ["units"], properties: { units: { type: "array", items: unit } } } };

Deno.test("a frontmatter finding gives the file's line and the field", () => {
  assert.deepEqual(findingsOf("---\ntitle: x\nstatus: done\n---\ntext\n", STATUS), [
    'a.md:3: status: found "done"; expected one of "draft", "final" [frontmatter]',
  ]);
  assertLines(findingsOf("---\ntitle: x\n---\ntext\n", STATUS), /the field "status" is missing/);
  assertLines(findingsOf("---\nstatus: draft\nstatus: final\n---\n", STATUS), /:3: duplicate key "status"/);
  assertLines(findingsOf("---\nstatus:draft\n---\n", STATUS), /:2: .*a space after the colon/);
  assertLines(findingsOf("# Title\n", STATUS), /:1: found no frontmatter.*"status" is missing/);
});

Deno.test("frontmatter may follow a blank line, and is not needed where no field is required", () => {
  assert.deepEqual(findingsOf("\n---\nstatus: draft\n---\ntext\n", STATUS), []);
  assert.deepEqual(findingsOf("text\n", { frontmatter: { properties: STATUS.frontmatter.properties } }), []);
});

Deno.test("frontmatter can be read back, and is null where it is absent or broken", () => {
  inFolder({ "a.md": "---\ntest: npm test\n---\n", "b.md": "text", "c.md": "---\na: [\n---\n" }, (root) => {
    const read = ["a.md", "b.md", "c.md", "d.md"].map((path) => readFrontmatter(root, path));
    assert.deepEqual(read, [{ test: "npm test" }, null, null, null]);
  });
});

Deno.test("every schema finding is reported at once, with line and field, however the file is saved", () => {
  const yaml = "units:\n  - { path: a, mode: géré }\n  - path: 1\n    mode: auto\n  - path: c\n";
  const json = '{"units": [\n{"path": "a", "mode": "géré"},\n{"path": 1,\n"mode": "auto"},\n{"path": "c"}]}\n';
  for (const [path, text] of [["plan.yml", yaml], ["plan.json", json]]) {
    for (const save of [...Object.values(SAVED_FORMS), (text) => text.normalize("NFD")]) {
      assertLines(
        findingsOf(save(text), PLAN, path),
        /:3: units\[1\].path: found the number 1; expected type string \(put it in quotes\) \[schema\]/,
        /:4: units\[1\].mode: found "auto"; expected one of "none", "géré"/,
        /:5: units\[2\]: the field "mode" is missing/,
      );
    }
  }
});

Deno.test("a field that is forbidden, off its pattern or none of the choices is one finding", () => {
  const schema = {
    additionalProperties: false,
    properties: { id: { pattern: "^F-\\d+$" }, size: { anyOf: [{ type: "integer" }, { const: "big" }] } },
  };
  assertLines(
    findingsOf("id: x\nsize: huge\nextra: 1\n", { schema }, "a.yaml"),
    /:1: id: found "x"; .*\^F-\\d\+\$/,
    /:2: size: .*expected type integer \| .*expected "big"/,
    /:3: extra: this field is not allowed/,
  );
});

Deno.test("a value that is wrong in a way that cannot be seen is spelt out", () => {
  assertLines(
    findingsOf('[" go ", "go\u00a0", "go\\n"]', { schema: { items: { const: "go" } } }, "a.json"),
    /found " go "; expected "go"/,
    /found "go\\u00a0"/,
    /found "go\\n"/,
  );
});

Deno.test("references within a schema are followed", () => {
  const schema = { items: { $ref: "#/$defs/unit" }, $defs: { unit } };
  assertLines(findingsOf("- { path: a, mode: none }\n- { path: b }\n", { schema }, "a.yml"), /:2: \[1\]: .*"mode"/);
});

Deno.test("a required field is not satisfied by one that every object inherits", () => {
  assertLines(findingsOf("a: 1\n", { schema: { required: ["constructor"] } }, "a.yml"), /"constructor" is missing/);
});

Deno.test("prose in place of data does not pass a schema that only names fields or items", () => {
  for (const schema of [{ required: ["units"] }, { properties: { units: {} } }, { items: unit }, { minItems: 1 }]) {
    for (const text of ["I could not finish the plan.\n", "# To follow.\n"]) {
      assertLines(findingsOf(text, { schema }, "a.yml"), /expected type (object|array) \[schema\]/);
    }
  }
});

Deno.test("JSON that was cut off is truncated even without a schema, and may have comments", () => {
  assertLines(findingsOf('{\n"a": ["]}", 1,\n', {}, "a.json"), /^a.json:2: .*\[truncated\]/);
  assert.deepEqual(findingsOf('// [\n{ "a": "\\"{", /* { */ "b": "//", }\n', {}, "tsconfig.json"), []);
});

Deno.test("a data file that cannot be parsed says why", () => {
  assertLines(findingsOf("units:\n\t- a\n", PLAN, "a.yml"), /^a.yml:2: YAML cannot be indented with tabs.*\[schema\]/);
  assertLines(findingsOf("units: []\n", PLAN, "a.json"), /^a.json:1: not valid JSON/);
});
