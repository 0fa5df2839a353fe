import { isRecord } from "../text/data.ts";
import type { Warn } from "../text/decode.ts";
import { count } from "../text/format.ts";
import { endsInsideBrackets, isJsonFile, parseDataFile } from "../text/json.ts";
import { type Artifact, type Finding, formatFinding, isMarkdown, type JsonSchema, type Problem } from "./contract.ts";
import { expand, literalPath } from "./glob.ts";
import { markdownProblems } from "./markdown_problems.ts";
import { Lines } from "./placeholders.ts";
import { schemaProblems } from "./schema_problems.ts";
import { missingFile, readWorkspaceText } from "./workspace_file.ts";

/** The verdict on a step's artifacts. */
export interface Validation {
  /** Schema findings first, then frontmatter, then the rest. */
  findings: Finding[];
  /** Every file that the artifacts name or match, and each required one that is missing. */
  files: { path: string; fresh: boolean; ok: boolean }[];
  /** What the person should know, though it is no finding. Each names its file. */
  warnings: string[];
}

const FIRST_RULES = ["schema", "frontmatter"];
/** The keywords that say something only of one type of value. */
const IMPLYING: Record<string, string[]> = { object: ["required", "properties"], array: ["items", "minItems"] };

/**
 * Checks the files under `root` against `artifacts`. `fresh` holds the paths that the step wrote; with null, age plays
 * no part. Of a glob that must be fresh only the step's own files are counted and judged: older ones are not its work.
 */
export function validateArtifacts(root: string, artifacts: Artifact[], fresh: ReadonlySet<string> | null): Validation {
  const paths = new Set<string>();
  const warnings = new Set<string>();
  const warn: Warn = (warning) => warnings.add(warning);
  const all = artifacts.flatMap((artifact) => {
    const literal = literalPath(artifact.path);
    const present = expand(root, artifact.path);
    const own = fresh && artifact.fresh ? present.filter((path) => fresh.has(path)) : present;
    const required = literal !== null && artifact.min_count > 0;
    for (const path of required ? [literal] : present) paths.add(path);
    return [
      ...own.length < artifact.min_count ? [shortfall(root, artifact, present.length, own.length)] : [],
      ...(required ? present : own).flatMap((path) => fileFindings(root, path, artifact, warn)),
    ];
  });
  const failed = new Set(all.map((finding) => finding.path));
  const files = [...paths].map((path) => ({ path, fresh: fresh?.has(path) ?? false, ok: !failed.has(path) }));
  return { findings: inOrder(all), files, warnings: [...warnings] };
}

/** Findings in the order in which they are reported, each once. */
export function inOrder(findings: Finding[]): Finding[] {
  const rank = ({ rule }: Finding): number =>
    FIRST_RULES.includes(rule) ? FIRST_RULES.indexOf(rule) : FIRST_RULES.length;
  const unique = new Map(findings.map((finding) => [formatFinding(finding), finding]));
  return [...unique.values()].sort((a, b) => rank(a) - rank(b));
}

function shortfall(root: string, { path, min_count }: Artifact, present: number, own: number): Finding {
  const literal = literalPath(path);
  if (literal !== null) {
    if (present === 0) return missingFile(root, literal);
    return {
      path: literal,
      line: null,
      rule: "stale",
      message: "the file is unchanged from before this step; write it",
    };
  }
  const old = present > own ? ` written in this step (and ${present - own} unchanged from before it)` : "";
  const message = `found ${count(own, "matching file")}${old}; expected at least ${min_count}`;
  return { path, line: null, rule: present >= min_count ? "stale" : "missing", message };
}

/** How the one existing file at `path` falls short of what `artifact` asks of its content. */
export function fileFindings(root: string, path: string, artifact: Artifact, warn: Warn): Finding[] {
  const text = readWorkspaceText(root, path, warn);
  return typeof text === "string"
    ? textProblems(path, text, artifact).map((problem) => ({ path, ...problem }))
    : [text];
}

function textProblems(path: string, text: string, artifact: Artifact): Problem[] {
  if (!/\S/.test(text)) return [{ line: null, rule: "empty", message: "the file is empty" }];
  if (isMarkdown(path, artifact)) return markdownProblems(text, artifact);
  const { schema, forbid } = artifact;
  return [
    ...schema === undefined
      ? unfinishedJson(path, text)
      : schemaProblems(withImpliedType(schema), "schema", () => parseDataFile(path, text)),
    ...new Lines(text, null).placeholders(forbid),
  ];
}

/** Without a schema JSON need not be strict, since many tools allow comments in theirs; but it must come to an end. */
function unfinishedJson(path: string, text: string): Problem[] {
  if (!isJsonFile(path) || !endsInsideBrackets(text)) return [];
  const message = "the file ends before its brackets are closed; finish it";
  return [{ line: text.trimEnd().split("\n").length, rule: "truncated", message }];
}

/** To JSON Schema any text satisfies `required` or `items`, which would let an apology pass for a plan. */
function withImpliedType(schema: JsonSchema): JsonSchema {
  if (!isRecord(schema)) return schema;
  const type = Object.keys(IMPLYING).filter((name) => IMPLYING[name].some((keyword) => keyword in schema));
  return type.length > 0 ? { type, ...schema } : schema;
}
