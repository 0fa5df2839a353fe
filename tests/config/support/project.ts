import assert from "node:assert/strict";
import { join } from "node:path";
import { loadConfig } from "../../../lib/config/load.ts";
import { UsageError } from "../../../lib/errors.ts";
import { inFolder } from "../../contracts/support/folder.ts";

/** Where the user's own file is, among a test's files. Programs in `bin/` are on its PATH. */
export const USER_FILE = "xdg/gatehouse/config.yaml";

/** Loads the configuration in `root`, seeing nothing of this machine's. */
export function loadIn(root, overrides = {}) {
  return loadConfig(root, overrides, { XDG_CONFIG_HOME: join(root, "xdg"), PATH: join(root, "bin") });
}

/** Loads a project made of `files`, or of just this text as its gatehouse.yaml. */
export function load(files, overrides) {
  return inFolder(typeof files === "string" ? { "gatehouse.yaml": files } : files, (root) => loadIn(root, overrides));
}

/** A gatehouse.yaml whose one step has these further lines, from line 4 and column 5 on. */
export function stepWith(...lines) {
  return `phases:\n  - id: a\n    prompt: Go.\n${lines.map((line) => `    ${line}\n`).join("")}`;
}

/** Fails unless each project is refused as wrong configuration, with a message that matches. */
export function assertRefused(...cases) {
  for (const [files, expected, overrides] of cases) {
    assert.throws(() => load(files, overrides), (error) => {
      assert.ok(error instanceof UsageError, error.stack);
      assert.match(error.message, expected);
      return true;
    }, `not refused: ${expected}`);
  }
}
