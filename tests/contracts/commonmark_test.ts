import assert from "node:assert/strict";
import spec from "commonmark-spec";
import { outlineOf, plainText } from "../../lib/contracts/markdown.ts";

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
const collapse = (text) => text.replace(/\s+/g, " ").trim();

/** The headings of the specification's own HTML that stand outside every quote and list. */
function headingsIn(html) {
  const headings = [];
  let depth = 0;
  for (const [, closing, level, inner] of html.matchAll(/<(\/?)(?:blockquote|li)>|<h([1-6])>([^]*?)<\/h\2>/g)) {
    if (!level) depth += closing ? -1 : 1;
    else if (depth === 0) {
      headings.push([
        Number(level),
        collapse(inner.replace(/<[^>]*>/g, "").replace(/&\w+;/g, (name) => ENTITIES[name])),
      ]);
    }
  }
  return headings;
}

Deno.test("headings, their levels and their text agree with every example of the CommonMark specification", () => {
  let seen = 0;
  for (const { markdown, html, number } of spec.tests) {
    const [source, expected] = [markdown, html].map((text) => text.replaceAll("→", "\t"));
    const found = outlineOf(source).headings.map(({ level, title }) => [level, collapse(plainText(title))]);
    assert.deepEqual(found, headingsIn(expected), `example ${number}:\n${source}`);
    seen += found.length;
  }
  assert.equal(spec.tests.length, 652);
  assert.ok(seen > 50);
});
