import { basename } from "node:path";
import type { SealedFile } from "./vault.ts";

/** Whether the path is that of a `suite.yaml`, wherever the sealer put it. */
export function isSuiteFile(path: string): boolean {
  return /^suite\.ya?ml$/.test(basename(path));
}

/** The text of the test files. */
export function sourcesOf(files: SealedFile[]): string[] {
  return files.filter(({ path }) => !isSuiteFile(path)).map(({ content }) => content.toString("utf8"));
}
