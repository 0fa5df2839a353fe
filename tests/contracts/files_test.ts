import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { escapeGlob, expand, matches } from "../../lib/contracts/glob.ts";
import { checkWrites, fingerprint, writtenSince } from "../../lib/contracts/validate.ts";
import { readInputs } from "../../lib/contracts/workspace_file.ts";
import { artifact, assertLines, findingsOf, inFolder, printed } from "./support/folder.ts";

const filesNamed = (...paths) => Object.fromEntries(paths.map((path) => [path, "text\n"]));

Deno.test("globs know *, ?, **, braces and ranges, and pass over hidden names, .git and node_modules", () => {
  const files = filesNamed(
    "a.md",
    "n/1.md",
    "n/b c.yml",
    "n/.keep",
    "n/d/e.md",
    ".git/x.md",
    "node_modules/y.md",
    ".venv/z.md",
  );
  const cases = {
    "*.md": ["a.md"],
    "**/*.md": ["a.md", "n/1.md", "n/d/e.md"],
    "n/**": ["n/1.md", "n/b c.yml", "n/d/e.md"],
    "n/*.{md,yml}": ["n/1.md", "n/b c.yml"],
    "n/[0-9].m?": ["n/1.md"],
    "n/.*": ["n/.keep"],
    "*/*.md": ["n/1.md", "node_modules/y.md"],
    ".venv/**": [".venv/z.md"],
  };
  inFolder(files, (root) => {
    for (const [glob, paths] of Object.entries(cases)) {
      assert.deepEqual(expand(root, glob), paths, glob);
      assert.ok(paths.every((path) => matches(glob, path)), glob);
    }
  });
});

Deno.test("a name with glob characters can be named", () => {
  inFolder(filesNamed("app/[id]/page.md", "what?{a,b}*.md", "whatsa.md"), (root) => {
    assert.deepEqual(expand(root, "app/[id]/*.md"), ["app/[id]/page.md"]);
    assert.deepEqual(expand(root, escapeGlob("what?{a,b}*.md")), ["what?{a,b}*.md"]);
  });
});

Deno.test("brackets are a glob without a star too, but a folder such as [id] is only itself", () => {
  inFolder(filesNamed("part1.md", "part2.md", "part3.md", "part[12].md", "[id]/a.md", "i/a.md"), (root) => {
    assert.deepEqual(expand(root, "part[12].md"), ["part1.md", "part2.md", "part[12].md"]);
    assert.deepEqual(expand(root, "part[12].md"), expand(root, "part[12]*.md"));
    assert.deepEqual(expand(root, "part[!12].md"), ["part3.md"]);
    assert.deepEqual(expand(root, escapeGlob("part[12].md")), ["part[12].md"]);
    assert.deepEqual(expand(root, "[id]/a.md"), ["[id]/a.md"]);
  });
});

Deno.test("a glob with many stars does not run away", () => {
  assert.equal(matches(`${"*a".repeat(20)}*b`, "a".repeat(200)), false);
  assert.equal(matches(`${"*a".repeat(20)}*1`, `${"a".repeat(200)}1`), true);
  assert.equal(matches("*ab*ab", "abab") && !matches("*ab*ab", "aab"), true);
});

Deno.test("min_count is the least number of files, and 0 allows none but still judges those that exist", () => {
  inFolder({ "f/a.md": "# Other\ntext\n" }, (root) => {
    assertLines(printed(root, [artifact("f/*.md", { min_count: 2 })]), /found 1 matching file; expected at least 2/);
    assert.deepEqual(printed(root, [artifact("g/*.md", { min_count: 0 }), artifact("h.md", { min_count: 0 })]), []);
    assertLines(printed(root, [artifact("f/*.md", { min_count: 0, headings: ["# Impact"] })]), /^f\/a.md.*missing/);
  });
});

Deno.test("a missing file names the one that may have been meant", () => {
  inFolder(filesNamed("Notes/a.md", "plan.yaml", "threat_model.md", "dir.md/x"), (root) => {
    assertLines(
      printed(root, ["notes/a.md", "plan.yml", "threat-model.md", "dir.md", "b.md"].map((path) => artifact(path))),
      /"Notes\/a.md" differs only in case.*\[missing\]/,
      /"plan.yaml" has a similar name/,
      /"threat_model.md" has a similar name/,
      /this is a folder/,
      /^b.md: the file does not exist \[missing\]/,
    );
  });
});

Deno.test("the file that an artifact is about is not offered for renaming", () => {
  inFolder(
    filesNamed("a.ts"),
    (root) => assertLines(printed(root, [artifact("a.test.ts")]), /does not exist \[missing\]/),
  );
});

Deno.test("findings come in the order schema, frontmatter, the rest", () => {
  inFolder({ "a.md": "text\n", "b.yml": "a: 1\n", "c.md": " \n" }, (root) => {
    const needsB = { required: ["b"] };
    const artifacts = [
      artifact("c.md"),
      artifact("a.md", { frontmatter: needsB }),
      artifact("b.yml", { schema: needsB }),
    ];
    assertLines(printed(root, artifacts), /\[schema\]/, /\[frontmatter\]/, /\[empty\]/);
  });
});

Deno.test("a file is fresh by its content or the agent's report, never by its date", () => {
  inFolder(filesNamed("touched.md", "changed.md", "reported.md"), (root) => {
    const before = fingerprint(root, [artifact("*.md")]);
    fs.utimesSync(join(root, "touched.md"), new Date(2099, 1), new Date(2099, 1));
    fs.writeFileSync(join(root, "changed.md"), "other\n");
    fs.writeFileSync(join(root, "new.md"), "text\n");
    const fresh = writtenSince(before, fingerprint(root, [artifact("*.md")]), ["./reported.md"]);
    assert.deepEqual(fresh, ["changed.md", "new.md", "reported.md"]);
    assertLines(printed(root, [artifact("touched.md")], new Set(fresh)), /\[stale\]/);
    assertLines(printed(root, [artifact("*.md", { min_count: 4 })], new Set(fresh)), /3 matching files written.*stale/);
    assert.deepEqual(printed(root, [artifact("touched.md", { fresh: false })], new Set(fresh)), []);
  });
});

Deno.test("a change outside writes and the artifacts is a finding", () => {
  const contract = { writes: ["notes/**", "docs"], artifacts: [artifact("REPORT.md")], checks: [] };
  const changed = ["notes/a/.b", "docs/c.md", "REPORT.md", "notes.md", "src/notes/a.md"];
  assert.deepEqual(checkWrites(contract, changed).map(({ path }) => path), ["notes.md", "src/notes/a.md"]);
  assert.deepEqual(checkWrites({ artifacts: [], checks: [] }, changed), []);
});

Deno.test("inputs are read once each; a plain path must exist and a glob need not", () => {
  inFolder({ "a.md": "\ufeffone\r\n" }, (root) => {
    const { files, findings } = readInputs(root, ["a.md", "*.md", "none/*.md", "gone.md"]);
    assert.deepEqual(files, [{ path: "a.md", text: "one\n" }]);
    assert.deepEqual(findings.map(({ path, rule }) => [path, rule]), [["gone.md", "missing"]]);
  });
});

Deno.test("an oversized file, a pipe, a binary file and links that lead out or nowhere are refused", () => {
  inFolder(
    { "secret.md": "text", "w/big.md": "", "w/binary.md": Buffer.from([1, 0, 0, 2, 3]), "w/ok.md": "a" },
    (top) => {
      const root = join(top, "w");
      fs.truncateSync(join(root, "big.md"), 16 * 1024 * 1024 + 1);
      execFileSync("mkfifo", [join(root, "pipe.md")]);
      const links = {
        "out.md": "../secret.md",
        "dangling.md": "gone",
        "loop.md": "loop.md",
        "inside.md": "ok.md",
        up: "..",
      };
      for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(root, name));
      const artifacts = [artifact("*.md"), artifact("up/secret.md"), artifact("loop.md")];
      assertLines(
        printed(root, artifacts),
        /^big.md: .*the limit is 16 MiB \[unreadable\]/,
        /^binary.md: the file is binary/,
        /^dangling.md: .*symlink to nothing/,
        /^loop.md: .*loop of symbolic links/,
        /^out.md: .*symlink that leaves the workspace/,
        /^pipe.md: .*named pipe/,
        /^up\/secret.md: .*symlink that leaves the workspace/,
      );
      assert.equal(Object.keys(fingerprint(root, artifacts)).length, 9);
    },
  );
});

Deno.test("a file of exactly 16 MiB is read to its end", () => {
  const end = "\n\n## Scope\nAll.\n";
  assertLines(findingsOf("a".repeat(16 * 1024 * 1024 - end.length) + end, { headings: ["# Scope"] }), /:3: .*level/);
});

Deno.test("Markdown that would take quadratic time is read or refused", () => {
  const rules = { headings: ["# Scope"] };
  assertLines(findingsOf("> # a\nb\n".repeat(100_000), rules), /run together.*\[unreadable\]/);
  assertLines(findingsOf(`${"- ".repeat(200)}a\n\n# Scope\nAll.\n`, rules), /:1: .*nested too deeply/);
  assertLines(findingsOf(`\`\`\`${" ".repeat(1_000_000)}a b\n\`\`\``, rules), /heading-missing/);
});
