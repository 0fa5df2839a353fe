import * as z from "zod";
import { type DataPath, describeValue, isRecord, valueAt } from "../text/data.ts";
import { oneLine } from "../text/sanitize.ts";
import { didYouMean, suggest } from "../text/suggest.ts";

/** One mistake in a configuration file, and whether to point at its key or its value. */
export interface Complaint {
  path: DataPath;
  message: string;
  part: "key" | "value";
}

type Issue = z.core.$ZodIssue;

const MAX_COMPLAINTS = 10;
const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map of keys and values",
  record: "a map of keys and values",
};

/** Words from other tools, and the key that means the same here. */
const SYNONYMS = new Map(Object.entries({
  sections: "headings",
  outputs: "artifacts",
  files: "artifacts",
  file: "path",
  glob: "path",
  type: "kind",
  command: "run",
  script: "run",
  foreach: "for_each",
  stages: "phases",
  title: "heading",
  aliases: "also",
  alternatives: "also",
  regex: "contains",
  subheadings: "headings",
  environment: "env",
}));

/** The first few of zod's issues, in the words of the person who wrote them. `top` is the checked value's key, or "". */
export function complaintsOf(schema: z.ZodType, issues: Issue[], top: string): Complaint[] {
  const shape = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const all = issues.slice(0, MAX_COMPLAINTS).flatMap((issue) => translate(issue, [], shape, top));
  // A misspelt key also shows as a missing one, which would only distract.
  const unknown = all.filter((complaint) => complaint.message.startsWith("unknown key"));
  const hasTypo = ({ path }: Complaint): boolean =>
    unknown.some((typo) => String(typo.path.slice(0, -1)) === String(path.slice(0, -1)));
  return all.filter((complaint) => !(complaint.message.endsWith("is missing") && hasTypo(complaint))).slice(
    0,
    MAX_COMPLAINTS,
  );
}

/** The keys that a JSON Schema allows in the map at `path`. `root` is the whole schema, for references. */
function keysAt(shape: unknown, path: DataPath, root: unknown = shape): string[] {
  if (!isRecord(shape)) return [];
  if (typeof shape.$ref === "string") return keysAt(valueAt(root, shape.$ref.split("/").slice(1)), path, root);
  if (Array.isArray(shape.anyOf)) return shape.anyOf.flatMap((choice) => keysAt(choice, path, root));
  if (path.length === 0) return Object.keys(shape.properties ?? {}).filter((key) => !key.startsWith("$"));
  const [key, ...rest] = path;
  return keysAt(
    typeof key === "number" ? shape.items : valueAt(shape, ["properties", key]) ?? shape.additionalProperties,
    rest,
    root,
  );
}

function unknownKey(key: string, known: string[]): string {
  const synonym = SYNONYMS.get(key);
  const meant = synonym && known.includes(synonym) ? synonym : suggest(key, known);
  const advice = meant ? ` (did you mean "${meant}"?)` : `; the keys here are ${known.join(", ")}`;
  return `unknown key "${oneLine(key, 60)}"${advice}`;
}

/** The types that a branch of a union wanted, if the value was not even of its type. */
function wantedTypes([issue]: Issue[]): string[] {
  if (issue.path.length > 0) return [];
  if (issue.code === "invalid_type") return [issue.expected];
  if (issue.code !== "invalid_union") return [];
  const branches = issue.errors.map(wantedTypes);
  return branches.every((types) => types.length > 0) ? branches.flat() : [];
}

function wrongType(name: string, path: DataPath, input: unknown, types: string[]): string {
  if (input === undefined) return `${name} is missing`;
  if (input === null && path.some((key) => key === "headings" || key === "items_under")) {
    return `${name} has no value: "#" starts a YAML comment, so put a heading in quotes, as in "# Scope"`;
  }
  const expected = [...new Set(types.filter((type) => type !== "null").map((type) => TYPE_NAMES[type] ?? type))];
  // Text takes in unquoted numbers, and a number or flag may be quoted; neither is worth a mention.
  const isScalar = (type: string): boolean => /text|number|true/.test(type);
  const shown = expected.filter((type) => !isScalar(type) || type === expected.find(isScalar));
  const quote = isRecord(input) && shown.includes("text") ? ' (text that holds ": " must be in quotes)' : "";
  return `${name} must be ${shown.join(" or ")}, but found ${describeValue(input)}${quote}`;
}

function translate(issue: Issue, parent: DataPath, shape: unknown, top: string): Complaint[] {
  const path = [...parent, ...issue.path];
  const key = path.findLast((part) => typeof part === "string") ?? top;
  const name = key === "" ? "the file" : `${typeof path.at(-1) === "number" ? "an entry of " : ""}"${key}"`;
  const complain = (message: string): Complaint[] => [{ path, message, part: "value" }];
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.slice(0, MAX_COMPLAINTS).map((key) => ({
        path: [...path, key],
        message: unknownKey(key, [...new Set(keysAt(shape, path))]),
        part: "key",
      }));
    case "invalid_union": {
      const fitting = issue.errors.find((branch) => wantedTypes(branch).length === 0);
      if (fitting) return fitting.flatMap((inner) => translate(inner, path, shape, top));
      return complain(wrongType(name, path, issue.input, issue.errors.flatMap(wantedTypes)));
    }
    case "invalid_type":
      return complain(wrongType(name, path, issue.input, [issue.expected]));
    case "invalid_value": {
      if (issue.input === undefined) return complain(`${name} is missing`);
      const values = issue.values.map(String);
      const hint = didYouMean(String(issue.input), values);
      return complain(`${name} must be one of ${values.join(", ")}, but found ${describeValue(issue.input)}${hint}`);
    }
    case "invalid_key":
      return [{ path, message: `the name ${name} ${issue.issues[0].message}`, part: "key" }];
    case "too_small":
      if (issue.origin === "array") return complain(`${name} must not be an empty list`);
      return complain(`${name} must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`);
    default:
      return complain(`${name} ${issue.message}`);
  }
}
