// Checks data files and frontmatter against a JSON Schema, and words the validator's errors for people.

import { type OutputUnit, type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { type DataDocument, type DataPath, describeValue, isRecord, ParseError, valueAt } from "../text/data.ts";
import { oneLine } from "../text/sanitize.ts";
import { parseYamlDocument } from "../text/yaml.ts";
import type { JsonSchema, Problem } from "./contract.ts";
import { type Outline, outlineOf } from "./markdown.ts";
import { readWorkspaceText } from "./workspace_file.ts";

/** Keywords whose error only announces the errors that follow it. */
const WRAPPERS = new Set([
  ...["properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "dependentSchemas"],
  ...["items", "prefixItems", "additionalItems", "unevaluatedItems", "allOf", "if", "$ref", "$recursiveRef"],
]);
/** Keywords whose inner errors are alternatives, of which only one needs fixing. */
const CHOICES = new Set(["anyOf", "oneOf", "contains"]);

/** Parses a document and checks it against `schema`. Each problem gives the line and the field. */
export function schemaProblems(schema: JsonSchema, rule: string, parse: () => DataDocument): Problem[] {
  let document: DataDocument;
  let value: unknown;
  let errors: OutputUnit[];
  try {
    document = parse();
    value = comparable(document.value);
    errors = errorsOf(schema, value);
  } catch (error) {
    if (error instanceof ParseError) return [{ line: error.line, rule, message: error.message }];
    return [{ line: null, rule, message: `the schema could not be applied: ${oneLine(String(error))}` }];
  }
  const describe = (unit: OutputUnit): string => {
    const path = pathOf(unit);
    const detail = explain(unit, valueAt(value, path));
    const wanted = unit.keyword === "pattern" ? patternAt(schema, unit.keywordLocation) : "";
    return `${path.length > 0 ? `${fieldName(path)}: ` : ""}${detail}${wanted}`;
  };
  const problems: Problem[] = [];
  for (let index = 0; index < errors.length; index++) {
    const unit = errors[index];
    if (WRAPPERS.has(unit.keyword)) continue;
    const inner: OutputUnit[] = [];
    while (CHOICES.has(unit.keyword) && isInside(errors[index + 1], unit, errors[index])) inner.push(errors[++index]);
    const reasons = inner.filter((reason) => !WRAPPERS.has(reason.keyword)).slice(0, 3).map(describe);
    const message = describe(unit) + (reasons.length > 0 ? ` (${reasons.join(" | ")})` : "");
    problems.push({ line: document.locate(pathOf(unit), "key").line, rule, message: oneLine(message, 400) });
  }
  return problems;
}

/** How a document's frontmatter fails `schema`. A document needs none if the schema requires no field. */
export function frontmatterProblems({ frontmatter }: Outline, schema: JsonSchema): Problem[] {
  const rule = "frontmatter";
  const problems = schemaProblems(schema, rule, () => {
    const document = parseYamlDocument(frontmatter?.text ?? "");
    const value = document.value ?? {};
    if (!isRecord(value)) {
      throw new ParseError('expected "key: value" lines, with a space after the colon', document.locate([]));
    }
    return { ...document, value };
  });
  if (frontmatter) return problems.map((problem) => ({ ...problem, line: (problem.line ?? 1) + frontmatter.line - 1 }));
  if (problems.length === 0) return [];
  const message = 'found no frontmatter; expected "key: value" lines between two "---" lines at the very top: ' +
    problems.map((problem) => problem.message).join("; ");
  return [{ line: 1, rule, message }];
}

/** The fields of a file's frontmatter; null if the file or its frontmatter is absent or broken. */
export function readFrontmatter(root: string, path: string): Record<string, unknown> | null {
  const text = readWorkspaceText(root, path);
  return typeof text === "string" ? frontmatterOf(text) : null;
}

/** The same of a document's text. */
export function frontmatterOf(text: string): Record<string, unknown> | null {
  const { frontmatter } = outlineOf(text);
  if (!frontmatter) return null;
  try {
    const value = parseYamlDocument(frontmatter.text).value ?? {};
    return isRecord(value) ? value : null;
  } catch (error) {
    if (error instanceof ParseError) return null;
    throw error;
  }
}

/** A path as people write it: `units[0].language`. */
function fieldName(path: DataPath): string {
  return oneLine(path.map((key) => /^\d+$/.test(String(key)) ? `[${String(key)}]` : `.${String(key)}`).join(""), 120)
    .replace(/^\./, "");
}

function draftOf(schema: JsonSchema): SchemaDraft {
  const declared = isRecord(schema) ? String(schema.$schema) : "";
  return /draft-04/.test(declared) ? "4" : /draft-0[67]/.test(declared) ? "7" : "2020-12";
}

/** A copy in which accents have one Unicode form, and no map inherits a field such as "constructor". */
function comparable(value: unknown): unknown {
  if (typeof value === "string") return value.normalize("NFC");
  if (Array.isArray(value)) return value.map(comparable);
  if (!isRecord(value)) return value;
  const copy = Object.create(null);
  for (const key of Object.keys(value)) copy[key.normalize("NFC")] = comparable(value[key]);
  return copy;
}

function errorsOf(schema: JsonSchema, value: unknown): OutputUnit[] {
  const run = (firstOnly: boolean): OutputUnit[] =>
    new Validator(comparable(schema) as Schema, draftOf(schema), firstOnly).validate(value).errors;
  try {
    return run(false);
  } catch (error) {
    // The validator passes its errors as arguments, and some hundred thousand of them overflow the stack.
    if (error instanceof RangeError) return run(true);
    throw error;
  }
}

function pathOf({ instanceLocation }: OutputUnit): string[] {
  return instanceLocation.split("/").slice(1).map((key) => decodeURI(key).replaceAll("~1", "/").replaceAll("~0", "~"));
}

function explain({ keyword, error }: OutputUnit, value: unknown): string {
  const found = `found ${describeValue(value)}`;
  if (keyword === "false") return "this field is not allowed";
  if (keyword === "required") return error.replace(/^.*? property (".*")\.$/s, "the field $1 is missing");
  if (keyword === "enum") {
    return `${found}; expected one of ${error.replace(/^.*? any of \[(.*)\]\.$/s, "$1").replaceAll('","', '", "')}`;
  }
  if (keyword === "const") return `${found}; expected ${error.replace(/^.*? match (.*)\.$/s, "$1")}`;
  if (keyword === "maxProperties") return error.replace("Instance does not have at least", "expected at most");
  if (keyword === "type") {
    const expected = error.replace(/^.*Expected /, "").replace(/[".]/g, "").replaceAll(", ", " or ");
    const unquoted = expected === "string" && (typeof value === "number" || typeof value === "boolean");
    return `${found}; expected type ${expected}${unquoted ? " (put it in quotes)" : ""}`;
  }
  const sentence = error.replace(/^Instance/, "it").replace(/\.$/, "").replace(/ +/g, " ");
  return `${typeof value === "string" ? `${found}; ` : ""}${sentence[0].toLowerCase()}${sentence.slice(1)}`;
}

function isInside(next: OutputUnit | undefined, choice: OutputUnit, previous: OutputUnit): boolean {
  if (!next) return false;
  // The error of a `false` schema does not say where in the schema it arose; it follows the keyword that holds it.
  if (next.keyword === "false") return WRAPPERS.has(previous.keyword);
  return next.keywordLocation.startsWith(`${choice.keywordLocation}/`);
}

/** The validator does not say which pattern failed. */
function patternAt(schema: JsonSchema, keywordLocation: string): string {
  const pattern = valueAt(schema, keywordLocation.split("/").slice(1).map(decodeURI));
  return typeof pattern === "string" ? ` ${pattern}` : "";
}
