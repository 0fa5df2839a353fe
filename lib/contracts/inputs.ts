import { MIB } from "../text/decode.ts";
import type { Finding } from "./contract.ts";
import { expand, literalPath } from "./glob.ts";
import { missingFile, readWorkspaceText } from "./workspace_file.ts";

const MAX_TOTAL = 16 * MIB;

/** The files that go into a prompt, and why any that should cannot. */
export interface Inputs {
  files: { path: string; text: string }[];
  findings: Finding[];
  /** What the person should know, though it stops nothing. Each names its file. */
  warnings: string[];
}

/** Reads each file that `patterns` match, once. A glob may match nothing; a plain path must exist. */
export function readInputs(root: string, patterns: string[]): Inputs {
  const inputs: Inputs = { files: [], findings: [], warnings: [] };
  const paths = patterns.flatMap((pattern) => {
    const [found, literal] = [expand(root, pattern), literalPath(pattern)];
    if (found.length === 0 && literal !== null) inputs.findings.push(missingFile(root, literal));
    return found;
  });
  let total = 0;
  for (const path of new Set(paths)) {
    const text = readWorkspaceText(root, path, (warning) => inputs.warnings.push(warning));
    if (typeof text !== "string") {
      inputs.findings.push(text);
    } else if ((total += text.length) <= MAX_TOTAL) {
      inputs.files.push({ path, text });
    } else {
      const message = "with this file the inputs are over 16 MiB in all; name fewer files";
      inputs.findings.push({ path, line: null, rule: "unreadable", message });
      break;
    }
  }
  return inputs;
}
