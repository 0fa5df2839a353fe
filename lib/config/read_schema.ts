import { dereference, format, type Schema } from "@cfworker/json-schema";
import type { JsonSchema } from "../contracts/contract.ts";
import { describeValue, isRecord } from "../text/data.ts";
import { didYouMean, editDistance } from "../text/suggest.ts";
import { open, type Place } from "./source.ts";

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
 * The JSON Schema written at `place`, inline or as a path. Validators ignore what they do not know, so a mistake in a
 * schema would let every file pass; it is refused here, before any turn is paid for.
 */
export function readSchema(written: JsonSchema | string, place: Place): JsonSchema {
  if (typeof written === "string" && /^https?:/.test(written)) {
    place.fail("a schema is not fetched from a URL; save it in the repository and give its path");
  }
  const source = typeof written === "string"
    ? open(place.file.sibling(written), "schema", place)
    : { value: written, place };
  const schema = source.value as JsonSchema;
  checkSchema(schema, source.place);
  if (
    isRecord(schema) && Object.keys(schema).length > 0 && !Object.keys(schema).some((key) => KEYWORDS.includes(key))
  ) {
    source.place.fail("this is not a JSON Schema; name fields as in { required: [status], properties: { … } }");
  }
  checkReferences(schema, source.place);
  return schema;
}

function checkReferences(schema: JsonSchema, place: Place): void {
  let known: Record<string, Schema | boolean>;
  try {
    known = dereference(structuredClone(schema) as Schema);
  } catch (error) {
    place.fail(`the schema's "$id" or "$ref" is not valid: ${(error as Error).message}`);
  }
  for (const part of Object.values(known)) {
    if (typeof part === "object" && typeof part.$ref === "string" && !(part.__absolute_ref__! in known)) {
      place.fail(`the schema's "$ref" "${part.$ref}" leads nowhere; it can only refer to a part of the same file`);
    }
  }
}

function checkSchema(schema: unknown, place: Place): void {
  if (typeof schema === "boolean") return;
  if (!isRecord(schema)) {
    place.fail(`a JSON Schema is a map such as { type: string }, but found ${describeValue(schema)}`);
  }
  for (const [keyword, value] of Object.entries(schema)) checkKeyword(keyword, value, place.at(keyword));
}

function checkPattern(pattern: unknown, place: Place): void {
  try {
    new RegExp(pattern as string, "u");
  } catch {
    place.fail(
      `${describeValue(pattern)} is not a regular expression (in Unicode mode, escape only special characters)`,
    );
  }
}

function checkKeyword(keyword: string, value: unknown, place: Place): void {
  const refuse = (expected: string): never =>
    place.fail(`"${keyword}" must be ${expected}, but found ${describeValue(value)}`);
  if (SCHEMA_LISTS.includes(keyword) || (keyword === "items" && Array.isArray(value))) {
    (Array.isArray(value) ? value : refuse("a list")).forEach((entry, index) => checkSchema(entry, place.at(index)));
  } else if (SCHEMA_KEYS.includes(keyword)) {
    checkSchema(value, place);
  } else if (SCHEMA_MAPS.includes(keyword)) {
    for (const [name, entry] of Object.entries(isRecord(value) ? value : refuse("a map"))) {
      if (keyword === "patternProperties") checkPattern(name, place.at(name));
      checkSchema(entry, place.at(name));
    }
  } else if (NUMBERS.includes(keyword)) {
    if (typeof value !== "number") refuse("a number");
  } else if (keyword === "exclusiveMinimum" || keyword === "exclusiveMaximum") {
    if (typeof value !== "number" && typeof value !== "boolean") refuse("a number");
  } else if (keyword === "required") {
    if (!Array.isArray(value)) refuse("a list of field names");
  } else if (keyword === "enum") {
    if (!Array.isArray(value)) refuse("a list");
    else if (value.length === 0) place.fail('no value can satisfy an empty "enum"; list the values');
  } else if (keyword === "format") {
    const name = typeof value === "string" ? value : refuse(OWN_SCHEMA);
    const meant = misspelt(name, Object.keys(format));
    if (meant && !OTHER_FORMATS.includes(name)) place.fail(`unknown format "${name}" (did you mean "${meant}"?)`);
  } else if (keyword === "pattern") {
    checkPattern(typeof value === "string" ? value : refuse("text in quotes"), place);
  } else if (keyword === "type") {
    for (const type of [value].flat().filter((type) => !TYPES.includes(type as string))) {
      if (typeof type === "object" && type !== null) refuse("the name of a type");
      const hint = type === null ? ' (write "null" in quotes)' : didYouMean(String(type), TYPES);
      place.fail(`unknown type "${type}"${hint}; the types are ${TYPES.join(", ")}`);
    }
  } else if (keyword === "id" || keyword === "$id" || keyword === "$ref") {
    if (typeof value !== "string") refuse(OWN_SCHEMA);
  } else if (keyword === "$dynamicRef") {
    place.fail('"$dynamicRef" is not supported; use "$ref"', "key");
  } else if (keyword === "title" || keyword === "description") {
    if (isRecord(value)) refuse(OWN_SCHEMA);
  } else if (!KEYWORDS.includes(keyword) && !keyword.startsWith("x-")) {
    const meant = misspelt(keyword, KEYWORDS);
    if (meant) place.fail(`unknown schema keyword "${keyword}" (did you mean "${meant}"?)`, "key");
    if (isRecord(value) && FIELD_RULES.some((rule) => rule in value)) {
      place.fail(`"${keyword}" is no schema keyword; a field's own schema goes under "properties"`, "key");
    }
  }
}

/** The one of `known` that `word` is not, but for its case or one slip. */
function misspelt(word: string, known: string[]): string | undefined {
  if (word.length >= 30 || known.includes(word)) return undefined;
  return known.find((name) => name.length > 3 && editDistance(word.toLowerCase(), name.toLowerCase()) <= 1);
}
