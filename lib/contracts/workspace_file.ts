// Reads files in a workspace without following links out of it, and explains why one cannot be read.

import { lstatSync, realpathSync } from "node:fs";
import { extname, join, parse, relative, sep } from "node:path";
import { errorCode } from "../errors.ts";
import { decodeFile, MIB, readBytes, unreadable, UnreadableError, type Warn } from "../text/decode.ts";
import type { Finding } from "./contract.ts";
import { expand, isMisnamed, listFolder, literalPath } from "./glob.ts";

/** The real location of `path`. Throws `UnreadableError` if links lead out of the workspace or into `.git`. */
export function resolveInside(root: string, path: string): string {
  let real: string;
  try {
    real = realpathSync(join(root, path));
  } catch (error) {
    if (isMisnamed(join(root, path))) throw new UnreadableError("has a name that is not UTF-8; rename it", path);
    const dangling = errorCode(error) === "ENOENT" && lstatSync(join(root, path), { throwIfNoEntry: false });
    throw dangling ? new UnreadableError("is a symlink to nothing", path) : unreadable(error, path);
  }
  const parts = relative(realpathSync(root), real).split(sep);
  if (parts[0] === ".." || parts.includes(".git")) {
    throw new UnreadableError("is reached through a symlink that leaves the workspace; make it a regular file", path);
  }
  return real;
}

/** The text of a file in the workspace, or the finding that says why it cannot be had. */
export function readWorkspaceText(root: string, path: string, warn: Warn = () => {}): string | Finding {
  try {
    return decodeFile(readBytes(resolveInside(root, path)), path, warn);
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    return { path, line: null, rule: "unreadable", message: `the file ${error.reason}` };
  }
}

/** The finding for a file that is not there, naming one that may have been meant. */
export function missingFile(root: string, path: string): Finding {
  const fold = (name: string): string => name.normalize("NFC").toLowerCase();
  const missing = (message: string): Finding => ({ path, line: null, rule: "missing", message });
  const nearest: string[] = [];
  for (const part of path.split("/")) {
    const names = listFolder(join(root, ...nearest)).map((entry) => entry.name);
    const name = names.includes(part) ? part : names.find((name) => fold(name) === fold(part)) ??
      names.find((name) => stem(fold(name)) === stem(fold(part)) && kindOf(name) === kindOf(part));
    if (name === undefined) return missing("the file does not exist");
    nearest.push(name);
  }
  const found = nearest.join("/");
  if (found === path) return missing("this is a folder; a file is expected");
  const difference = found.normalize("NFC") === path.normalize("NFC")
    ? "differs only in Unicode form"
    : fold(found) === fold(path)
    ? "differs only in case"
    : "has a similar name";
  return missing(`the file does not exist; "${found}" ${difference}: rename it if it was meant`);
}

/** A name without its extension and separators, so that `threat_model.markdown` resembles `threat-model.md`. */
function stem(name: string): string {
  return parse(name).name.replace(/[\s_-]/g, "");
}

function kindOf(name: string): string {
  return extname(name).toLowerCase().replace(".yml", ".yaml").replace(".markdown", ".md");
}

const MAX_TOTAL = 16 * MIB;

/** The files that go into a prompt, and why any that should cannot. */
interface Inputs {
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
