import { count } from "../text/format.ts";
import { oneLine, sanitize } from "../text/sanitize.ts";
import { spelledOut } from "./content.ts";
import { type Artifact, type Contract, type Finding, type Forbidden, formatFinding, type Section } from "./contract.ts";
import { literalPath } from "./glob.ts";
import { formatHeading, titlesOf } from "./headings.ts";

const MAX_LISTED = 40;
const MAX_CHARACTERS = 8000;
const MAX_MESSAGE = 3500;

/** Text as a Markdown code span, even if it has backticks of its own. */
function code(text: string): string {
  const longest = Math.max(0, ...text.match(/`+/g)?.map((run) => run.length) ?? []);
  const fence = "`".repeat(longest + 1);
  return longest === 0 ? fence + text + fence : `${fence} ${text} ${fence}`;
}

function quoted(words: string[]): string {
  return words.map(code).join(", ");
}

function describeForbidden(forbidden: Forbidden[]): string {
  return forbidden.map(spelledOut).map(({ text, in_code }) => code(text) + (in_code ? " (not even in code)" : ""))
    .join(", ");
}

function describeSection(section: Section, indent: string): string[] {
  const { level, is_pattern, may_be_empty, min_items, contains = [], forbid = [], headings = [] } = section;
  const rules = [
    ...is_pattern ? ["one or more, with your own words in place of `*`"] : [],
    ...may_be_empty ? ["may have nothing under it"] : [],
    ...min_items ? [`at least ${count(min_items, "item")}: list items, table rows or subsections`] : [],
    ...contains.map((source) => `the text under it has a match for the regular expression ${code(source)}`),
    ...forbid.length > 0 ? [`without ${describeForbidden(forbid)}`] : [],
  ];
  const titles = titlesOf(section).map((title) => code(formatHeading({ level, title }))).join(" or ");
  const under = headings.length === 0 ? "" : `, and under ${is_pattern ? "each" : "it"}:`;
  return [
    `${indent}- ${titles}${rules.length > 0 ? ` (${rules.join("; ")})` : ""}${under}`,
    ...headings.flatMap((inner) => describeSection(inner, `${indent}  `)),
  ];
}

function describeArtifact(artifact: Artifact): string[] {
  const { path, min_count, fresh, headings, forbid, citations, frontmatter, schema } = artifact;
  const literal = literalPath(path);
  const subject = literal !== null
    ? `\`${literal}\`${min_count === 0 ? " (optional)" : ""}`
    : `${
      min_count === 0 ? "Any number of files, or none," : `At least ${count(min_count, "file")}`
    } matching \`${path}\``;
  const lines = [`- ${subject}${fresh ? "" : " (may stay as it is, if it is already right)"}`];
  if (frontmatter !== undefined) {
    lines.push(
      "  - It starts with YAML frontmatter between two `---` lines, valid against this JSON Schema: " +
        JSON.stringify(frontmatter),
    );
  }
  if (schema !== undefined) {
    lines.push(`  - It holds only data, with no code fence, valid against this JSON Schema: ${JSON.stringify(schema)}`);
  }
  if (headings.length > 0) {
    lines.push("  - It has these headings, with exactly this many `#`, and content under each:");
    lines.push(...headings.flatMap((section) => describeSection(section, "    ")));
  }
  if (forbid.length > 0) lines.push(`  - It has none of these placeholders: ${describeForbidden(forbid)}`);
  if (citations) lines.push("  - Every `path:line` in it exists, with the path given from the working directory.");
  return lines;
}

/** The contract as Markdown for a step's first prompt; "" if it asks nothing. */
export function describeContract({ artifacts, writes, checks }: Contract): string {
  const parts: string[] = [];
  if (artifacts.length > 0) {
    parts.push("Write these files to disk. Paths are relative to the working directory.");
    parts.push(artifacts.flatMap(describeArtifact).join("\n"));
  }
  if (writes !== undefined) {
    parts.push(writes.length > 0 ? `Change no other file outside ${quoted(writes)}.` : "Change no other file.");
  }
  if (checks.length > 0) {
    parts.push("These commands must exit 0:", checks.map((check) => `- \`${check.trim()}\``).join("\n"));
  }
  if (parts.length === 0) return "";
  return ["## Contract", "A program checks the following when you stop. It does not read your reply.", ...parts].join(
    "\n\n",
  );
}

/** The first of each rule, then the second of each, and so on: a flood of one kind must not hide another. */
function interleavedByRule(findings: Finding[]): Finding[] {
  const seen = new Map<string, number>();
  const ranked = findings.map((finding) => {
    seen.set(finding.rule, (seen.get(finding.rule) ?? 0) + 1);
    return { finding, turn: seen.get(finding.rule)! };
  });
  return ranked.sort((a, b) => a.turn - b.turn).map(({ finding }) => finding);
}

function listItem(finding: Finding): string {
  const { message } = finding;
  const short = message.length > MAX_MESSAGE
    ? `${message.slice(0, 300)} … ${message.slice(300 - MAX_MESSAGE)}`
    : message;
  const text = formatFinding({ ...finding, path: oneLine(finding.path, 300), message: sanitize(short) });
  return `- ${text.replaceAll("\n", "\n  ")}`;
}

/** Findings as a Markdown list for a repair prompt. However many there are, it stays within a few pages. */
export function describeFindings(findings: Finding[]): string {
  const listed = new Map<Finding, string>();
  let room = MAX_CHARACTERS;
  for (const finding of interleavedByRule(findings).slice(0, MAX_LISTED)) {
    const item = listItem(finding);
    if (item.length > room) continue;
    room -= item.length;
    listed.set(finding, item);
  }
  const lines = findings.flatMap((finding) => listed.get(finding) ?? []);
  const rest = findings.filter((finding) => !listed.has(finding));
  if (rest.length > 0) {
    const rules = [...new Set(rest.map((finding) => finding.rule))].join(", ");
    lines.push(`- … and ${rest.length} more (${rules}). Fix the same mistakes wherever they occur.`);
  }
  return lines.join("\n");
}
