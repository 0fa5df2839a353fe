import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { schemaProblems } from "../../lib/contracts/schema.ts";
import { markdownProblems } from "../../lib/contracts/validate.ts";
import { ParseError } from "../../lib/text/data.ts";
import { decodeText, UnreadableError } from "../../lib/text/decode.ts";
import { parseJsonDocument } from "../../lib/text/json.ts";
import { parseYaml, parseYamlDocument } from "../../lib/text/yaml.ts";
import { artifact } from "./support/folder.ts";

const SEEDED = { seed: 7, numRuns: 1000 };

/** Text made of a format's own syntax in any order, which reaches further into a parser than random letters do. */
function soup(pieces) {
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...pieces) },
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  return fc.array(piece, { maxLength: 40, size: "max" }).map((parts) => parts.join(""));
}

const DATA = [
  ..."\n\n\n\t []{},\"'#|>?!%\\\u00a0",
  "a",
  "b: ",
  "- ",
  "  ",
  ": ",
  "&x ",
  "*x",
  "<<: ",
  "---\n",
  "1",
  "!!set ",
];
const MARKDOWN = [
  ..."\n\n\n\t*_`[]()<|=\\&",
  "# ",
  "## ",
  "Scope",
  "---\n",
  "```",
  "> ",
  "- ",
  "1. ",
  "<!--",
  "-->",
  "a: ",
  "|-|",
];

function assertWithin(text, line) {
  assert.ok(line === null || (line >= 1 && line <= text.split("\n").length), `line ${line}`);
}

Deno.test("any bytes are decoded to text with plain line ends, or refused", async () => {
  const marks = fc.constantFrom([], [0xff, 0xfe], [0xfe, 0xff], [0xef, 0xbb, 0xbf]);
  const property = fc.property(marks, fc.uint8Array(), (mark, bytes) => {
    try {
      return !/[\r\0]/.test(decodeText(Buffer.from([...mark, ...bytes])));
    } catch (error) {
      return error instanceof UnreadableError;
    }
  });
  await fc.assert(property, SEEDED);
});

Deno.test("any Markdown gives findings at lines that it has", async () => {
  const rules = artifact("a.md", {
    headings: [["# Scope", { min_items: 2, forbid: ["a"] }], "## Risks", ["# S*", {
      is_pattern: true,
      contains: ["a"],
      headings: [{ level: 2, title: "a: *", is_pattern: true }],
    }]],
    frontmatter: { required: ["a"] },
    forbid: ["TODO"],
  });
  const property = fc.property(soup(MARKDOWN), (text) => {
    for (const { line, message } of markdownProblems(text, rules)) {
      assertWithin(text, line);
      assert.doesNotMatch(message, /could not be applied/);
    }
  });
  await fc.assert(property, SEEDED);
});

Deno.test("any text is read as YAML or JSON, or refused at a line that it has", async () => {
  const property = fc.property(soup(DATA), fc.constantFrom(parseYamlDocument, parseJsonDocument), (text, parse) => {
    try {
      assertWithin(text, parse(text).locate(["b", 0]).line);
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      assertWithin(text, error.line);
    }
  });
  await fc.assert(property, SEEDED);
});

Deno.test("any JSON is read as it was written, by both readers, and can be judged by a schema", async () => {
  const schema = { type: ["object", "array"], additionalProperties: { $ref: "#" }, items: { $ref: "#" } };
  const property = fc.property(fc.json({ maxDepth: 3, stringUnit: "grapheme" }), (text) => {
    assert.deepEqual(parseJsonDocument(text).value, JSON.parse(text));
    assert.deepEqual(parseYaml(text), JSON.parse(text));
    for (const { line } of schemaProblems(schema, "schema", () => parseJsonDocument(text))) assert.equal(line, 1);
  });
  await fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns / 5 });
});
