// Tells the faults of a sealed suite, which its sealer must mend, from those of the code that it tests.
import { createHash } from "node:crypto";
import { escapeRegExp } from "../../contracts/glob.ts";
import type { CompileError } from "../../evidence/runners/results.ts";
import { fenced, paragraphs } from "../shared/prompts.ts";
import { describeErrors, type SuiteOutcome, testsOf } from "./gap.ts";
import { scrubber } from "./scrub.ts";
import type { Suite } from "./suite.ts";
import { sourcesOf } from "./suite_files.ts";
import type { SealedFile } from "./vault.ts";

/** What the sealer is told of a command that names only the tests that fail. */
export const NAMES_NO_PASSES =
  "the command does not name the tests that pass; call the runner itself, with its verbose option";

const SYNTAX_ERROR = new RegExp(
  [
    /^syntax error|^missing ',' |not terminated|(unclosed|closing) delimiter|illegal start of|reached end of file/,
    /^expected (one of|expression|operand|identifier|item|statement|declaration|['‘][^\w]+['’])|^'.' expected|^TS1005:/,
  ].map(({ source }) => source).join("|"),
);

/** How the compilers of Go, Rust, C, C++, Java and TypeScript say that a name does not exist. */
const MISSING_NAME = [
  /^undefined: (?:\w+\.)?(\w+)|has no field or method (\w+)|^unknown field '?(\w+)/,
  /^(?:cannot find|no|unresolved import|failed to resolve|could not find)[^`]*`(?:\w+::)*(\w+)`/,
  /[‘'](\w+)[’'] (?:was not declared|has not been declared|undeclared|is not a member)|no member named [‘'](\w+)/,
  /undefined reference to `(?:\w+::)*(\w+)|symbol: \w+ (\w+)|no exported member '(\w+)|Property '(\w+)' does not exist/,
];

/** Whether no change to the code under test could make this error go away. */
export function isSyntaxError({ message }: CompileError): boolean {
  return SYNTAX_ERROR.test(message);
}

/**
 * What to ask of the sealer, if its suite could not judge code that itself compiles; else null. While something that
 * the interface promises is missing, the builder is at fault.
 */
export function suiteFault(
  { tests, interface: promised }: Pick<Suite, "tests" | "interface">,
  { cases, counts, compileErrors, namesPasses }: SuiteOutcome,
  files: SealedFile[],
): string | null {
  if (tests.every((entry) => testsOf(entry, tests, cases, files).length > 0)) return null;
  if (compileErrors.length === 0) {
    const ran = counts !== null || cases.length > 0;
    return ran && !namesPasses ? `Your tests now run, but ${NAMES_NO_PASSES}. Change only the command.` : null;
  }
  if (compileErrors.some((error) => isPromised(missingName(error), promised))) return null;
  return paragraphs(
    "The change has been built and compiles, but your tests do not compile against it:",
    fenced(scrubber(sourcesOf(files))(describeErrors(compileErrors))),
    "Your folder still holds the code as it was before the change. If the fault is in your tests, such as a wrong call, " +
      "a missing import, or a name that one of the builder's tests also has, mend it, and keep every test and what it " +
      "checks. If your tests need something that `interface` does not mention, add it there. If the builder has not " +
      "kept to the interface, change nothing, and the builder will be told.",
  );
}

/** A short stand-in for a fault, so that the sealer is not sent the same one twice. */
export function fingerprint(fault: string): string {
  return createHash("sha256").update(fault).digest("hex").slice(0, 16);
}

function missingName({ message }: CompileError): string | undefined {
  return MISSING_NAME.flatMap((form) => form.exec(message)?.slice(1) ?? []).find(Boolean);
}

/** A name in lower case must be followed by its parameters, or a forgotten import of `strings` would fit any prose. */
function isPromised(name: string | undefined, promised: string): boolean {
  return name !== undefined &&
    new RegExp(`\\b${escapeRegExp(name)}${/^[A-Z]/.test(name) ? "\\b" : "[(<]"}`).test(promised);
}
