import { count } from "../text/format.ts";
import { oneLine } from "../text/sanitize.ts";
import type { Artifact, Problem, Section } from "./contract.ts";
import { frontmatterProblems } from "./frontmatter.ts";
import { formatHeading, matchSections } from "./headings.ts";
import { type Heading, type Outline, outlineOf } from "./markdown.ts";
import { nearMisses } from "./near_miss.ts";
import { findPlaceholders, linesWithoutCode, type Placeholder } from "./placeholders.ts";
import { bodyOf } from "./section_body.ts";

const HIDDEN_BY_A_FENCE = ["heading-missing", "frontmatter", "truncated"];

/** A forbidden word as a problem. */
export function placeholderProblem({ word, line }: Placeholder): Problem {
  return { line, rule: "placeholder", message: `found the placeholder "${word}"; expected real content` };
}

/** Every way in which a Markdown text falls short of `artifact`. */
export function markdownProblems(text: string, artifact: Artifact): Problem[] {
  const outline = outlineOf(text);
  if (outline.tangled !== null) {
    const message = "quotes and lists are nested too deeply or run together here; put blank lines between them";
    return [{ line: outline.tangled, rule: "unreadable", message }];
  }
  const problems = contentProblems(text, outline, artifact);
  // A sound document may also begin and end with code, so a fence is blamed only where it hides something.
  const hides = outline.headings.length === 0 || problems.some(({ rule }) => HIDDEN_BY_A_FENCE.includes(rule));
  const wrapper = hides ? wrapperLine(text, artifact) : null;
  if (wrapper === null) return problems;
  const message = "the whole document is wrapped in a code fence; remove the first and last fence lines";
  return [{ line: wrapper, rule: "wrapped", message }];
}

function contentProblems(text: string, outline: Outline, artifact: Artifact): Problem[] {
  let lines: string[] | undefined;
  const scan: Scan = (words, first, end) =>
    words.length === 0 ? [] : findPlaceholders(lines ??= linesWithoutCode(text, outline.code), words, first, end);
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
    ...sectionProblems(text, outline, artifact.headings, scan),
    ...scan(artifact.forbid).map(placeholderProblem),
  ];
}

type Scan = (words: string[], first?: number, end?: number) => Placeholder[];

/** The line of a fence that holds the whole document, as when a chat reply is saved as it came. */
function wrapperLine(text: string, { headings, frontmatter }: Artifact): number | null {
  const opening = /^(\s*)(?:`{3,}|~{3,}) *(?:(markdown|md) *)?\n\s*(#|---)?/i.exec(text);
  if (!opening || !/(?:```|~~~)$/.test(text.trimEnd().slice(-3))) return null;
  const structured = opening[3] !== undefined && (headings.length > 0 || frontmatter !== undefined);
  return opening[2] || structured ? opening[1].split("\n").length : null;
}

function sectionProblems(text: string, outline: Outline, sections: Section[], scan: Scan): Problem[] {
  if (sections.length === 0) return [];
  const matches = matchSections(outline.headings, sections);
  const misses = nearMisses(text, outline, matches);
  const meantLevels = new Map(matches.map(({ section, misleveled }) => [misleveled[0], section.level]));

  // Sections are judged as they will be once the levels are right, so that one repair is enough.
  const bodyProblems = (section: Section, heading: Heading): Problem[] => {
    const body = bodyOf(outline.headings, heading, (next) => (meantLevels.get(next) ?? Infinity) <= section.level);
    const { line } = heading;
    const name = `"${formatHeading(section)}"`;
    if (!body.filled) {
      return [{ line, rule: "section-empty", message: `found nothing under ${name}; expected content` }];
    }
    const placeholders = scan(section.forbid ?? [], line, body.endLine).map(placeholderProblem);
    if (body.items >= (section.min_items ?? 0)) return placeholders;
    const message = `found ${count(body.items, "item")} under ${name}; expected at least ${section.min_items} ` +
      "(list items, table rows or subsections)";
    return [{ line, rule: "min-items", message }, ...placeholders];
  };

  return matches.flatMap(({ section, exact, misleveled: [wrong] }): Problem[] => {
    if (exact.length > 0) {
      // Where a heading is repeated one good section is enough, but none may hold a placeholder.
      const judged = exact.map((heading) => bodyProblems(section, heading));
      const isPlaceholder = (problem: Problem): boolean => problem.rule === "placeholder";
      const lacks = judged.map((problems) => problems.filter((problem) => !isPlaceholder(problem)));
      return [...lacks.every((lack) => lack.length > 0) ? lacks[0] : [], ...judged.flat().filter(isPlaceholder)];
    }
    const expected = `"${formatHeading(section)}"`;
    if (wrong) {
      const message = `found "${oneLine(formatHeading(wrong), 80)}" (H${wrong.level}); ` +
        `expected ${expected} (H${section.level})`;
      return [{ line: wrong.line, rule: "heading-level", message }, ...bodyProblems(section, wrong)];
    }
    const miss = misses.get(section);
    const message = `the heading ${expected} is missing${miss ? `: ${miss.hint}` : ""}`;
    return [{ line: miss?.line ?? null, rule: "heading-missing", message }];
  });
}
