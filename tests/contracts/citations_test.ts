import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describeContract } from "../../lib/contracts/describe.ts";
import { artifact, inFolder, printed } from "./support/folder.ts";

const THREE = "a\nb\nc\n";
const PROJECT = {
  "src/app.py": THREE,
  "Dockerfile": THREE,
  "bin/serve": "a\r\nb\r\nc",
  "app/(shop)/[id]/page.tsx": THREE,
  "my notes/plan b.txt": THREE,
  "pkg/__init__.py": THREE,
};
const CITING = artifact("notes.md", { citations: true });
const findings = (text) => inFolder({ ...PROJECT, "notes.md": text }, (root) => printed(root, [CITING]));

Deno.test("a citation of a line that exists passes, however it is set in the text", () => {
  const cited = [
    "src/app.py:3",
    "(see `./src/app.py:1-3`).",
    "| upload |src/app.py:2:7| x |",
    "**Dockerfile:1**, bin/serve:3",
    "[src/app.py:L2](../src/app.py#L2)",
    "(app/(shop)/[id]/page.tsx:2)",
    "`my notes/plan b.txt:3`",
    "pkg/\\_\\_init\\_\\_.py:1",
    "上传（src/app.py:1）",
  ];
  assert.deepEqual(findings(cited.join("\n")), []);
  const beyond = cited.map((text) => text.replace(/:L?\d/, ":9"));
  assert.deepEqual(findings(beyond.join("\n")).filter((it) => /the file has 3 lines/.test(it)).length, cited.length);
});

Deno.test("hosts, images, times and URLs are not citations", () => {
  const text = "localhost:3000 db.example.com:5432 127.0.0.1:80 python:3.11 bitnami/redis:7 ghcr.io/a/b:1 at 12:30, " +
    "ratio 1:2, https://docs.rs:443/a.rs:9 node:20-slim next.js:14.2";
  assert.deepEqual(findings(text), []);
});

Deno.test("a citation of a missing file or line is a finding at its own line", () => {
  assert.deepEqual(findings("# Notes\n\nsrc/auth.py:10 and app.py:1\n\n```\nsrc/app.py:2-4\n```\nbin/serve:0\n"), [
    "notes.md:3: cites src/auth.py:10, but there is no such file; give its path from the repository's root [citation]",
    "notes.md:3: cites app.py:1, but there is no such file; did you mean src/app.py? [citation]",
    "notes.md:6: cites src/app.py:2-4, but the file has 3 lines [citation]",
    "notes.md:8: cites bin/serve:0, but the file has 3 lines [citation]",
  ]);
});

Deno.test("a citation reads nothing outside the repository", () => {
  inFolder({ "secret.txt": THREE, "repo/notes.md": "../secret.txt:9 link.txt:9 ../absent.txt:9" }, (dir) => {
    symlinkSync("../secret.txt", join(dir, "repo/link.txt"));
    const found = printed(join(dir, "repo"), [CITING]);
    assert.equal(found.length, 3);
    assert.doesNotMatch(found.join(), /3 lines/);
  });
});

Deno.test("citations are asked for in the prompt, and checked only where they are switched on", () => {
  assert.match(describeContract({ artifacts: [CITING], checks: [] }), /Every `path:line` in it exists/);
  assert.deepEqual(inFolder({ "a.md": "gone.py:1" }, (root) => printed(root, [artifact("a.md")])), []);
});
