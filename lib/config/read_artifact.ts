import { dereference, format, type Schema } from "@cfworker/json-schema";
import { expressionProblem } from "../contracts/content.ts";
import { type Artifact, type Forbidden, isMarkdown, type JsonSchema, type Section } from "../contracts/contract.ts";
import { literalPath } from "../contracts/glob.ts";
import { formatHeading, parseHeading } from "../contracts/headings.ts";
import { describeValue, isRecord } from "../text/data.ts";
import { didYouMean, editDistance } from "../text/format.ts";
import { oneLine } from "../text/sanitize.ts";
import type { WrittenArtifact, WrittenSection } from "./schema.ts";
import { type Location, open } from "./source.ts";

/** Data formats that `schema` cannot check: they would be read as YAML, and always fail. */
const OTHER_DATA = /\.(toml|ini|jsonl|ndjson|xml|csv|tsv)$/i;

/** The artifact written at `where`, whose `path` has been checked already. */
export function readArtifact(written: WrittenArtifact, path: string, where: Location): Artifact {
  const { min_count = 1, fresh = true, headings = [], forbid = [], citations, frontmatter, schema } = written;
  if (written.path.endsWith("/")) {
    where.at("path").fail(`an artifact is a file; for all in a folder, write "${path}/**"`);
  }
  if (min_count > 1 && literalPath(path) !== null) {
    where.at("min_count").fail(`"${path}" is one file, so it can never match ${min_count} times; use a glob`);
  }
  if (schema !== undefined && isMarkdown(path, { headings, frontmatter })) {
    where.at("schema").fail('"schema" is for YAML and JSON files; for a Markdown file use "frontmatter"', "key");
  }
  if (schema !== undefined && OTHER_DATA.test(path)) {
    where.at("schema").fail(
      `"schema" is for YAML and JSON files; validate "${path}" with a command in "checks"`,
      "key",
    );
  }
  if (frontmatter === false || schema === false) {
    where.at(schema === false ? "schema" : "frontmatter").fail(
      "no file can satisfy the schema false; leave the key out",
    );
  }
  return {
    path,
    min_count,
    fresh,
    headings: readSections(headings, where.at("headings")),
    forbid: readForbidden(forbid),
    ...citations && { citations },
    ...frontmatter !== undefined && {
      frontmatter: frontmatter === true ? { minProperties: 1 } : readSchema(frontmatter, where.at("frontmatter")),
    },
    ...schema !== undefined && { schema: readSchema(schema, where.at("schema")) },
  };
}

/** Pieces of a regular expression. In a pattern they would be plain text, and no heading would ever fit. */
const EXPRESSION = /\\[dswS]|\.\+|\[\w-\w\]|^\^|\$$|\(\w[^()]*\|[^()]*\)|(?:^|\s)\.\*/;

/** The list of `headings` written at `where`, under the section `parent` if it is nested. */
function readSections(written: (string | WrittenSection)[], where: Location, parent?: Section): Section[] {
  return written.map((entry, index) => {
    // A single entry may be written without the list around it.
    const own = where.has(index) ? where.at(index) : where;
    return readSection(typeof entry === "string" ? { heading: entry } : entry, own, parent);
  });
}

/** The placeholders of a `forbid`, each in its shortest form. */
function readForbidden(written: NonNullable<WrittenSection["forbid"]>): Forbidden[] {
  return written.map((entry) =>
    typeof entry === "string" ? entry : entry.in_code ? { text: entry.text, in_code: true } : entry.text
  );
}

function readSection(written: WrittenSection, where: Location, parent: Section | undefined): Section {
  const { pattern, also, min_items, contains, forbid, headings } = written;
  const section = readHeading(written, where, parent);
  contains?.forEach((source, index) => {
    const problem = expressionProblem(source);
    if (problem) where.at("contains", index).fail(`${describeValue(source)} is not a regular expression: ${problem}`);
  });
  return {
    ...section,
    ...pattern !== undefined && { is_pattern: true },
    ...also && { also: also.map((title, index) => readAlternative(title, section, where.at("also", index))) },
    ...min_items === 0 ? { may_be_empty: true } : min_items && { min_items },
    ...contains && { contains },
    ...forbid && { forbid: readForbidden(forbid) },
    ...headings && { headings: readSections(headings, where.at("headings"), section) },
  };
}

function readHeading({ heading, pattern }: WrittenSection, where: Location, parent: Section | undefined): Section {
  if (heading !== undefined && pattern !== undefined) {
    where.at("pattern").fail('give "heading" or "pattern", not both', "key");
  }
  const text = heading ?? pattern ?? where.fail('"heading" is missing; give it, or a "pattern"');
  const key = heading === undefined ? "pattern" : "heading";
  const at = where.at(key);
  const title = oneLine(text, 60).replace(/^[#“”‘’^\s]+|[“”‘’]+$/g, "") || "Scope";
  const section = parseHeading(text) ??
    at.fail(`a ${key} is one line that starts with its level, as in "# ${title}", in straight quotes`);
  if (pattern !== undefined && EXPRESSION.test(section.title)) {
    at.fail('a pattern is not a regular expression: "*" stands for any text, and "also" lists alternatives');
  }
  if (parent && section.level <= parent.level) {
    at.fail(`"${formatHeading(section)}" cannot stand under "${formatHeading(parent)}"; give it more "#" marks`);
  }
  return section;
}

/** An entry of `also` has the level of its heading, which it may repeat. */
function readAlternative(text: string, section: Section, where: Location): string {
  const { level, title } = parseHeading(text) ?? { level: section.level, title: text.trim() };
  if (level !== section.level) {
    where.fail(`an alternative has the level of "${formatHeading(section)}"; write "${title}"`);
  }
  return title;
}

const words = (list: string): string[] => list.split(/\s+/);
const TYPES = words("string number integer boolean object array null");
const SCHEMA_KEYS = words(`not if then else items additionalItems unevaluatedItems contains additionalProperties
  unevaluatedProperties propertyNames`);
const SCHEMA_LISTS = words("allOf anyOf oneOf prefixItems");
const SCHEMA_MAPS = words("properties patternProperties dependentSchemas $defs definitions");
const NUMBERS = words(`minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties
  minContains maxContains`);
const KEYWORDS = [
  ...[SCHEMA_KEYS, SCHEMA_LISTS, SCHEMA_MAPS, NUMBERS].flat(),
  ...words(`type enum const required pattern format uniqueItems exclusiveMinimum exclusiveMaximum dependentRequired
    dependencies title description default examples example deprecated readOnly writeOnly id $id $schema $ref $anchor
    $comment $recursiveRef $recursiveAnchor`),
];
/** A map with one of these, under an unknown key, is a field's schema that was put beside "properties". */
const FIELD_RULES = words("type enum const pattern format minLength minItems");
/** Standard formats that the validator does not check, and that are one letter from one that it does. */
const OTHER_FORMATS = words("iri-reference");
const OWN_SCHEMA = 'text (a field\'s own schema goes under "properties")';

/**
 * The JSON Schema written at `where`, inline or as a path. Validators ignore what they do not know, so a mistake in a
 * schema would let every file pass; it is refused here, before any turn is paid for.
 */
function readSchema(written: JsonSchema | string, where: Location): JsonSchema {
  if (typeof written === "string" && /^https?:/.test(written)) {
    where.fail("a schema is not fetched from a URL; save it in the repository and give its path");
  }
  const source = typeof written === "string"
    ? open(where.file.sibling(written), "schema", where)
    : { value: written, where };
  const schema = source.value as JsonSchema;
  checkSchema(schema, source.where);
  if (
    isRecord(schema) && Object.keys(schema).length > 0 && !Object.keys(schema).some((key) => KEYWORDS.includes(key))
  ) {
    source.where.fail("this is not a JSON Schema; name fields as in { required: [status], properties: { … } }");
  }
  checkReferences(schema, source.where);
  return schema;
}

function checkReferences(schema: JsonSchema, where: Location): void {
  let known: Record<string, Schema | boolean>;
  try {
    known = dereference(structuredClone(schema) as Schema);
  } catch (error) {
    where.fail(`the schema's "$id" or "$ref" is not valid: ${(error as Error).message}`);
  }
  for (const part of Object.values(known)) {
    if (typeof part === "object" && typeof part.$ref === "string" && !(part.__absolute_ref__! in known)) {
      where.fail(`the schema's "$ref" "${part.$ref}" leads nowhere; it can only refer to a part of the same file`);
    }
  }
}

function checkSchema(schema: unknown, where: Location): void {
  if (typeof schema === "boolean") return;
  if (!isRecord(schema)) {
    where.fail(`a JSON Schema is a map such as { type: string }, but found ${describeValue(schema)}`);
  }
  for (const [keyword, value] of Object.entries(schema)) checkKeyword(keyword, value, where.at(keyword));
}

function checkPattern(pattern: unknown, where: Location): void {
  try {
    new RegExp(pattern as string, "u");
  } catch {
    where.fail(
      `${describeValue(pattern)} is not a regular expression (in Unicode mode, escape only special characters)`,
    );
  }
}

function checkKeyword(keyword: string, value: unknown, where: Location): void {
  const refuse = (expected: string): never =>
    where.fail(`"${keyword}" must be ${expected}, but found ${describeValue(value)}`);
  if (SCHEMA_LISTS.includes(keyword) || (keyword === "items" && Array.isArray(value))) {
    (Array.isArray(value) ? value : refuse("a list")).forEach((entry, index) => checkSchema(entry, where.at(index)));
  } else if (SCHEMA_KEYS.includes(keyword)) {
    checkSchema(value, where);
  } else if (SCHEMA_MAPS.includes(keyword)) {
    for (const [name, entry] of Object.entries(isRecord(value) ? value : refuse("a map"))) {
      if (keyword === "patternProperties") checkPattern(name, where.at(name));
      checkSchema(entry, where.at(name));
    }
  } else if (NUMBERS.includes(keyword)) {
    if (typeof value !== "number") refuse("a number");
  } else if (keyword === "exclusiveMinimum" || keyword === "exclusiveMaximum") {
    if (typeof value !== "number" && typeof value !== "boolean") refuse("a number");
  } else if (keyword === "required") {
    if (!Array.isArray(value)) refuse("a list of field names");
  } else if (keyword === "enum") {
    if (!Array.isArray(value)) refuse("a list");
    else if (value.length === 0) where.fail('no value can satisfy an empty "enum"; list the values');
  } else if (keyword === "format") {
    const name = typeof value === "string" ? value : refuse(OWN_SCHEMA);
    const meant = misspelt(name, Object.keys(format));
    if (meant && !OTHER_FORMATS.includes(name)) where.fail(`unknown format "${name}" (did you mean "${meant}"?)`);
  } else if (keyword === "pattern") {
    checkPattern(typeof value === "string" ? value : refuse("text in quotes"), where);
  } else if (keyword === "type") {
    for (const type of [value].flat().filter((type) => !TYPES.includes(type as string))) {
      if (typeof type === "object" && type !== null) refuse("the name of a type");
      const hint = type === null ? ' (write "null" in quotes)' : didYouMean(String(type), TYPES);
      where.fail(`unknown type "${type}"${hint}; the types are ${TYPES.join(", ")}`);
    }
  } else if (keyword === "id" || keyword === "$id" || keyword === "$ref") {
    if (typeof value !== "string") refuse(OWN_SCHEMA);
  } else if (keyword === "$dynamicRef") {
    where.fail('"$dynamicRef" is not supported; use "$ref"', "key");
  } else if (keyword === "title" || keyword === "description") {
    if (isRecord(value)) refuse(OWN_SCHEMA);
  } else if (!KEYWORDS.includes(keyword) && !keyword.startsWith("x-")) {
    const meant = misspelt(keyword, KEYWORDS);
    if (meant) where.fail(`unknown schema keyword "${keyword}" (did you mean "${meant}"?)`, "key");
    if (isRecord(value) && FIELD_RULES.some((rule) => rule in value)) {
      where.fail(`"${keyword}" is no schema keyword; a field's own schema goes under "properties"`, "key");
    }
  }
}

/** The known word that `word` differs from only by case or by one typo. */
function misspelt(word: string, known: string[]): string | undefined {
  if (word.length >= 30 || known.includes(word)) return undefined;
  return known.find((name) => name.length > 3 && editDistance(word.toLowerCase(), name.toLowerCase()) <= 1);
}
