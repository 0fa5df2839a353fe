import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { formatFinding } from "../../../lib/contracts/contract.ts";
import { parseHeading } from "../../../lib/contracts/headings.ts";
import { validateArtifacts } from "../../../lib/contracts/validate.ts";

/** Calls `body` with a new folder that holds `files`, and removes it afterwards. */
export function inFolder(files, body) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "gatehouse-test-")));
  try {
    for (const [path, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(root, path)), { recursive: true });
      fs.writeFileSync(join(root, path), content, { mode: 0o755 });
    }
    return body(root);
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}

/** An artifact with the defaults filled in. A heading is "# Scope", or `["# Scope", { min_items: 2 }]`. */
export function artifact(path, { headings = [], ...rules } = {}) {
  const sections = headings.map((entry) => [entry].flat()).map(([text, own]) => ({ ...parseHeading(text), ...own }));
  return { path, min_count: 1, fresh: true, forbid: [], headings: sections, ...rules };
}

/** The findings for the files in `root`, as they are printed. */
export function printed(root, artifacts, fresh = null) {
  return validateArtifacts(root, artifacts, fresh).findings.map(formatFinding);
}

/** The printed findings for one file. */
export function findingsOf(content, rules, path = "a.md") {
  return inFolder({ [path]: content }, (root) => printed(root, [artifact(path, rules)]));
}

/** Fails unless there is exactly one line for each pattern, in order. */
export function assertLines(lines, ...patterns) {
  assert.equal(lines.length, patterns.length, `expected ${patterns.join(", ")}, but got:\n${lines.join("\n")}`);
  patterns.forEach((pattern, index) => assert.match(lines[index], pattern));
}
