// Checks a step's files against its contract: that they exist, are fresh and well formed, and that nothing else changed.

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { isRecord } from "../text/data.ts";
import { readBytes, UnreadableError, type Warn } from "../text/decode.ts";
import { count } from "../text/format.ts";
import { endsInsideBrackets, isJsonFile, parseDataFile } from "../text/json.ts";
import { citationProblems } from "./citations.ts";
import { Lines } from "./content.ts";
import {
  type Artifact,
  type Contract,
  type Finding,
  type Fingerprints,
  formatFinding,
  isMarkdown,
  type JsonSchema,
  type Problem,
} from "./contract.ts";
import { expand, literalPath, matches } from "./glob.ts";
import { type Outline, outlineOf } from "./markdown.ts";
import { frontmatterProblems, schemaProblems } from "./schema.ts";
import { sectionProblems } from "./sections.ts";
import { missingFile, readWorkspaceText, resolveInside } from "./workspace_file.ts";

/** The verdict on a step's artifacts. */
interface ArtifactValidation {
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
 * Checks the files under `root` against `artifacts`. `fresh` holds the paths that the step wrote; null turns the freshness
 * check off. For a glob that must be fresh, only the files that the step wrote are counted and checked.
 */
export function validateArtifacts(
  root: string,
  artifacts: Artifact[],
  fresh: ReadonlySet<string> | null,
): ArtifactValidation {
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
  if (typeof text !== "string") return [text];
  const problems = [...textProblems(path, text, artifact), ...artifact.citations ? citationProblems(root, text) : []];
  return problems.map((problem) => ({ path, ...problem }));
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

/** In JSON Schema a string satisfies `required` and `items`, so without a `type` an apology would pass as a plan. */
function withImpliedType(schema: JsonSchema): JsonSchema {
  if (!isRecord(schema)) return schema;
  const type = Object.keys(IMPLYING).filter((name) => IMPLYING[name].some((keyword) => keyword in schema));
  return type.length > 0 ? { type, ...schema } : schema;
}

const HIDDEN_BY_A_FENCE = ["heading-missing", "frontmatter", "truncated"];

/** Every way in which a Markdown text falls short of `artifact`. */
export function markdownProblems(text: string, artifact: Artifact): Problem[] {
  const outline = outlineOf(text);
  if (outline.tangled !== null) {
    const message = "quotes and lists are nested too deeply or run together here; put blank lines between them";
    return [{ line: outline.tangled, rule: "unreadable", message }];
  }
  const problems = contentProblems(text, outline, artifact);
  // A valid document may begin and end with code, so report a wrapping fence only if it explains another problem.
  const hides = outline.headings.length === 0 || problems.some(({ rule }) => HIDDEN_BY_A_FENCE.includes(rule));
  const wrapper = hides ? wrapperLine(text, artifact) : null;
  if (wrapper === null) return problems;
  const message = "the whole document is wrapped in a code fence; remove the first and last fence lines";
  return [{ line: wrapper, rule: "wrapped", message }];
}

function contentProblems(text: string, outline: Outline, artifact: Artifact): Problem[] {
  const lines = new Lines(text, outline.code);
  const { unclosed } = outline;
  return [
    ...artifact.frontmatter === undefined || unclosed?.what === "frontmatter"
      ? []
      : frontmatterProblems(outline, artifact.frontmatter),
    ...unclosed
      ? [{
        line: unclosed.line,
        rule: "truncated",
        message: `the file ends inside the ${unclosed.what} that opens here; close it and finish the document`,
      }]
      : [],
    ...sectionProblems(lines, outline, artifact.headings),
    ...lines.placeholders(artifact.forbid),
  ];
}

/** The line of a fence that holds the whole document, as when a chat reply is saved as it came. */
function wrapperLine(text: string, { headings, frontmatter }: Artifact): number | null {
  const opening = /^(\s*)(?:`{3,}|~{3,}) *(?:(markdown|md) *)?\n\s*(#|---)?/i.exec(text);
  if (!opening || !/(?:```|~~~)$/.test(text.trimEnd().slice(-3))) return null;
  const structured = opening[3] !== undefined && (headings.length > 0 || frontmatter !== undefined);
  return opening[2] || structured ? opening[1].split("\n").length : null;
}

/** A finding for each changed path outside `writes`. A folder's name allows all in it, and artifacts are always allowed. */
export function checkWrites({ writes, artifacts }: Contract, changedPaths: string[]): Finding[] {
  if (writes === undefined) return [];
  const allowed = [...writes.flatMap((glob) => [glob, `${glob}/**`]), ...artifacts.map((artifact) => artifact.path)];
  const limit = writes.length > 0 ? writes.join(", ") : "its artifacts";
  const message = `this step may change only ${limit}; undo this change`;
  return changedPaths
    .filter((path) => !allowed.some((glob) => matches(glob, path)))
    .map((path) => ({ path, line: null, rule: "writes", message }));
}

/** The content hash of every file that `artifacts` match. Modification times are not used. */
export function fingerprint(root: string, artifacts: Artifact[]): Fingerprints {
  const paths = new Set(artifacts.flatMap((artifact) => expand(root, artifact.path)));
  return Object.fromEntries([...paths].map((path) => [path, hashOf(root, path)]));
}

/** The files of `now` whose content differs from `before`, or which are among the relative paths `reported`. */
export function writtenSince(before: Fingerprints, now: Fingerprints, reported: string[]): string[] {
  const written = new Set(reported.map((path) => posix.normalize(path)));
  return Object.keys(now).filter((path) => now[path] !== before[path] || written.has(path)).sort();
}

/** For an unreadable file this is the reason, so that writing such a file still counts as a change. */
function hashOf(root: string, path: string): string {
  try {
    return createHash("sha256").update(readBytes(resolveInside(root, path))).digest("hex");
  } catch (error) {
    if (error instanceof UnreadableError) return error.reason;
    throw error;
  }
}
