import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { follow, formatOutcome, wholeFile } from "../../lib/store/comment.ts";
import { Comments } from "../../lib/store/comments.ts";
import { lineChanges, revertChanges, splitLines } from "../../lib/text/line_changes.ts";

const lines = (words) => words.split(" ").filter(Boolean);
const text = (words) => lines(words).map((line) => line + "\n").join("");

function withComments(name, body) {
  Deno.test(name, async () => {
    const dir = mkdtempSync(join(tmpdir(), "gatehouse-test-"));
    const files = { "a.ts": text("a b c d e f g h"), "b.ts": text("x y z") };
    const open = () => new Comments(dir, (path) => files[path] ?? "");
    const on = (path, first, last = first) => ({
      ...wholeFile(path),
      range: { first, last },
      quote: splitLines(files[path]).slice(first - 1, last),
    });
    try {
      await body({ dir, files, open, on });
    } finally {
      rmSync(dir, { recursive: true });
    }
  });
}

Deno.test("a line is followed to where it is now, with what changed at it or next to it", () => {
  const cases = [
    ["lines added far above", "0 1 a b c d e", [5, 5], "", ""],
    ["the line rewritten", "a b C d e", [3, 3], "c", "C"],
    ["the line split in two", "a b c1 c2 d e", [3, 4], "c", "c1 c2"],
    ["a line added under it", "a b c new d e", [3, 3], "", "new"],
    ["only its neighbours rewritten", "a B c D e", [3, 3], "", ""],
    ["rewritten with its neighbours", "a B C D e", [3, 3], "c", "C"],
    ["the line deleted", "a b d e", [2, 2], "c", ""],
    ["the line moved", "a b d e c", [5, 5], "", ""],
    ["the file emptied", "", null, "a b c d e", ""],
  ];
  for (const [what, after, range, removed, added] of cases) {
    assert.deepEqual(
      follow(lines("a b c d e"), lines(after), { first: 3, last: 3 }),
      { range: range && { first: range[0], last: range[1] }, removed: lines(removed), added: lines(added) },
      what,
    );
  }
});

Deno.test("taking back every change gives the old text, and a followed range stays inside the new one", () => {
  const file = fc.array(fc.constantFrom("a", "b", "c", "", "d\r"), { minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(file, file, fc.nat(), (before, after, at) => {
      const [was, is] = [before, after].map((it) => it.join("\n") + "\n");
      assert.equal(revertChanges(was, is, lineChanges(before, after)), was);
      const { range } = follow(before, after, { first: at % before.length + 1, last: before.length });
      assert.ok(range.first >= 1 && range.first <= range.last && range.last <= after.length);
    }),
    { seed: 14, numRuns: 500 },
  );
});

withComments("one request holds every pending comment, and each then tells what came of it", async (it) => {
  it.open().add(it.on("a.ts", 2, 3), "Rename {{goal}} $(these)");
  it.open().add(it.on("a.ts", 7), "Why?");
  it.open().add(wholeFile("b.ts"), "Delete this file");
  it.files["a.ts"] = "top\n" + it.files["a.ts"];

  const request = await it.open().send("Also add a test.", 1, (request) => Promise.resolve(request));
  assert.match(request, /^Also add a test\.\n\n.* left 3 comments/);
  assert.ok(request.includes("Comment 1, on a.ts:3-4:\n> b\n> c\n\nRename {{goal}} $(these)\n\nComment 2, on a.ts:8:"));
  assert.ok(request.endsWith("Comment 3, on b.ts:\n\nDelete this file"));

  it.files["a.ts"] = it.files["a.ts"].replace("b\n", "B\n");
  assert.deepEqual(it.open().list().map(formatOutcome), [
    "changed here",
    "nothing changed here, but elsewhere in the file",
    "nothing changed here",
  ]);
  assert.equal(await it.open().send("More", 1, (request) => Promise.resolve(request)), "More");
});

withComments("a refused Modify leaves comments pending, and a deleted one can be brought back", async (it) => {
  const comments = it.open();
  const id = comments.add(it.on("a.ts", 1), "first");
  await assert.rejects(comments.send("", 1, () => Promise.reject(new Error("refused"))), /refused/);
  comments.edit(id, "second");
  const restore = comments.delete(id);
  comments.add(it.on("b.ts", 1), "other");
  restore();
  assert.deepEqual(comments.list().map(({ text, sent }) => [text, sent]), [["other", null], ["second", null]]);
  assert.throws(() => comments.add(it.on("a.ts", 1), " \n"), /needs some text/);

  writeFileSync(join(it.dir, "review/comments/7.json"), "");
  assert.equal(comments.list().length, 2, "a comment whose writer died is passed over");
  writeFileSync(join(it.dir, "review/comments/7.json"), "{");
  assert.throws(() => comments.list(), /7\.json is damaged/);
});
