import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { fixHeadings } from "../../lib/contracts/fix.ts";
import { SAVED_FORMS } from "../text/saved_forms.ts";
import { artifact, inFolder, printed } from "./support/folder.ts";

function fixed(content, headings) {
  return inFolder({ "a.md": content }, (root) => {
    fixHeadings(root, [artifact("a.md", { headings })]);
    return fs.readFileSync(join(root, "a.md"));
  });
}

Deno.test("only the level's marks change, however the file is saved", () => {
  const page = (scope, underline, risks) =>
    `---\n## Scope\na: é\n---\n ${scope} 1. **Scope** ##\n\n\`\`\`\n## Scope\n\`\`\`\nÉtat\n${underline}\nx\n${risks} Risks\n## Other\n`;
  for (const [form, save] of Object.entries(SAVED_FORMS)) {
    const result = fixed(save(page("###", "----", "#")), ["# Scope", "# État", "### Risks"]);
    assert.deepEqual(result, save(page("#", "====", "###")), form);
  }
});

Deno.test("bytes that are not UTF-8 survive a fix", () => {
  const page = (marks) => Buffer.from(`b\xb3\xb9d \xe2\r\n${marks} Scope\r\n\xf0\x9f`, "latin1");
  assert.deepEqual(fixed(page("##"), ["# Scope"]), page("#"));
});

Deno.test("a heading is left alone when it is not clear that it is the one", () => {
  const cases = [
    ["## Scope\na\n### Scope\nb\n", ["# Scope"]],
    ["# Scope\na\n## Scope\nb\n", ["# Scope"]],
    ["### Scope\na\n", ["# Scope", "## Scope"]],
    ["## Scopes\na\n", ["# Scope"]],
    ["Scope\n===\na\n", ["### Scope"]],
  ];
  for (const [text, headings] of cases) assert.equal(String(fixed(text, headings)), text);
});

Deno.test("a fix keeps the file's mode and links, and touches no file that it was not given", () => {
  inFolder({ "real.txt": "## Scope\na\n", "old.md": "## Scope\na\n" }, (root) => {
    fs.chmodSync(join(root, "real.txt"), 0o640);
    fs.symlinkSync("real.txt", join(root, "a.md"));
    assert.deepEqual(fixHeadings(root, [artifact("*.md", { headings: ["# Scope"] })], new Set(["a.md"])), ["a.md"]);
    assert.equal(fs.readFileSync(join(root, "real.txt"), "utf8"), "# Scope\na\n");
    assert.equal(fs.statSync(join(root, "real.txt")).mode & 0o777, 0o640);
    assert.equal(fs.readFileSync(join(root, "old.md"), "utf8"), "## Scope\na\n");
    assert.deepEqual(fs.readdirSync(root).sort(), ["a.md", "old.md", "real.txt"]);
  });
});

Deno.test("for any document, a fix changes only marks, loses no heading, and a second fix changes nothing", async () => {
  const heading = fc.tuple(fc.constantFrom("#", "##", "###"), fc.constantFrom("Scope", "1. scope:", "Été", "Risks"))
    .map((parts) => parts.join(" "));
  const other = fc.constantFrom(
    "",
    "",
    "text",
    "Scope",
    "Risks",
    "Scope:",
    "===",
    "---",
    "=",
    "```",
    "> ## Scope",
    "- a",
  );
  const documents = fc.array(fc.oneof(heading, other, other), { maxLength: 12 }).map((lines) =>
    lines.join("\n") + "\n"
  );
  const forms = fc.constantFrom(...Object.values(SAVED_FORMS));
  const withoutMarks = (bytes) => Buffer.from(bytes).toString("latin1").replace(/#\0?/g, "").replaceAll("=", "-");
  let changed = 0;
  const property = fc.property(
    documents,
    forms,
    fc.array(heading, { minLength: 1 }),
    (text, save, headings) =>
      inFolder({ "a.md": save(text) }, (root) => {
        const file = join(root, "a.md");
        const artifacts = [artifact("a.md", { headings })];
        const missing = () => printed(root, artifacts).filter((line) => line.endsWith("[heading-missing]")).length;
        const missingBefore = missing();
        if (fixHeadings(root, artifacts).length === 0) return assert.deepEqual(fs.readFileSync(file), save(text));
        changed++;
        assert.equal(withoutMarks(fs.readFileSync(file)), withoutMarks(save(text)));
        assert.deepEqual(fixHeadings(root, artifacts), []);
        if (headings.length === 1) assert.ok(missing() <= missingBefore);
      }),
  );
  await fc.assert(property, { seed: 7, numRuns: 400 });
  assert.ok(changed > 20, `only ${changed} documents needed a fix`);
});
