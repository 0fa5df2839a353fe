import { count } from "../text/format.ts";
import { oneLine } from "../text/sanitize.ts";
import { textContains } from "./content_pattern.ts";
import type { Problem, Section } from "./contract.ts";
import { formatHeading, titlesOf } from "./headings.ts";
import type { Heading, Outline } from "./markdown.ts";
import { allMatches, type Match, matchSections, wronglyLeveled } from "./matching.ts";
import { NearMisses } from "./near_miss.ts";
import type { Lines } from "./placeholders.ts";
import { bodyOf } from "./section_body.ts";

/** A document, as its sections are judged. */
interface Document {
  lines: Lines;
  /** With their levels put right. A section is judged as it will be then, so that one repair is enough. */
  headings: Heading[];
  nearMisses: NearMisses;
}

/** Every way in which a document's headings, and what stands under them, fall short of `sections`. */
export function sectionProblems(lines: Lines, outline: Outline, sections: Section[]): Problem[] {
  if (sections.length === 0) return [];
  const matches = matchSections(outline.headings, sections);
  const all = allMatches(matches);
  const levels = new Map(all.flatMap((match) => wronglyLeveled(match).map((it) => [it, match.section.level])));
  const headings = outline.headings.map((it) => levels.has(it) ? { ...it, level: levels.get(it)! } : it);
  const document = { lines, headings, nearMisses: new NearMisses(lines, outline, all) };
  return matches.flatMap((match) => matchProblems(document, match));
}

function matchProblems(document: Document, match: Match): Problem[] {
  const { section, exact, nested } = match;
  const found = [...exact, ...wronglyLeveled(match)].sort((a, b) => a.line - b.line);
  if (found.length === 0) return [missingProblem(document, match)];
  const judged = found.map((heading) => [
    ...heading.level === section.level ? [] : [levelProblem(section, heading)],
    ...bodyProblems(document, section, heading),
    ...nested.get(heading)?.flatMap((inner) => matchProblems(document, inner)) ?? [],
  ]);
  if (section.is_pattern) return judged.flat();
  // Where a title is repeated one good section is enough, but none may hold a placeholder.
  const isPlaceholder = (problem: Problem): boolean => problem.rule === "placeholder";
  const lacks = judged.map((problems) => problems.filter((problem) => !isPlaceholder(problem)));
  return [...lacks.every((lack) => lack.length > 0) ? lacks[0] : [], ...judged.flat().filter(isPlaceholder)];
}

function quoted(level: number, title: string): string {
  return `"${oneLine(formatHeading({ level, title }), 120)}"`;
}

/** A heading as it should be: in the contract's words, unless the contract allows more than one wording. */
function nameOf(section: Section, heading: Heading): string {
  return quoted(section.level, section.is_pattern || section.also?.length ? heading.title : section.title);
}

function missingProblem({ nearMisses }: Document, match: Match): Problem {
  const { section, scope: { parent } } = match;
  const titles = titlesOf(section).map((title) => quoted(section.level, title)).join(" or ");
  const under = parent ? ` under ${quoted(parent.level, parent.title)}` : "";
  const miss = nearMisses.find(match);
  const message = `${section.is_pattern ? "a heading like" : "the heading"} ${titles} is missing${under}` +
    (miss ? `: ${miss.hint}` : "");
  return { line: miss?.line ?? parent?.line ?? null, rule: "heading-missing", message };
}

function levelProblem(section: Section, heading: Heading): Problem {
  const message = `found ${quoted(heading.level, heading.title)} (H${heading.level}); ` +
    `expected ${nameOf(section, heading)} (H${section.level})`;
  return { line: heading.line, rule: "heading-level", message };
}

function bodyProblems({ lines, headings }: Document, section: Section, heading: Heading): Problem[] {
  const { min_items = 0, contains = [], forbid = [] } = section;
  const { filled, items, endLine } = bodyOf(headings, { ...heading, level: section.level });
  const problems: Problem[] = [];
  const report = (rule: string, found: string, expected: string): void => {
    const message = `found ${found} under ${nameOf(section, heading)}; expected ${expected}`;
    problems.push({ line: heading.line, rule, message });
  };
  if (!filled && !section.may_be_empty) {
    report("section-empty", "nothing", "content");
    return problems;
  }
  if (items < min_items) {
    report("min-items", count(items, "item"), `at least ${min_items} (list items, table rows or subsections)`);
  }
  for (const source of contains) {
    const holds = textContains(lines.between(heading.lastLine + 1, endLine), source);
    if (holds === null) report("section-content", "too much text", `less, to search it for /${source}/`);
    else if (!holds) report("section-content", "no match", `text that matches the regular expression /${source}/`);
  }
  return [...problems, ...lines.placeholders(forbid, heading.line, endLine)];
}
