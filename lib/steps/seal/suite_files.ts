import { basename } from "node:path";
import type { SealedFile } from "./vault.ts";

const TEST_PATH = /(^|[^a-z])((conf)?tests?|testdata|specs?|sealed|fixtures?)([^a-z]|$)/i;

/** Whether the path is that of a `suite.yaml`, wherever the sealer put it. */
export function isSuiteFile(path: string): boolean {
  return /^suite\.ya?ml$/.test(basename(path));
}

/** The text of the test files. */
export function sourcesOf(files: SealedFile[]): string[] {
  return files.filter(({ path }) => !isSuiteFile(path)).map(({ content }) => content.toString("utf8"));
}

/** Whether a sealed file is plainly part of the tests. Any other may be a stub of the code that they test. */
export function belongsToTests(path: string, command: string): boolean {
  return isSuiteFile(path) || TEST_PATH.test(path) || command.includes(path);
}
