// Checks a document's required sections, says what was probably meant where one is missing, and counts their items.

import { count, suggest } from "../text/format.ts";
import { oneLine } from "../text/sanitize.ts";
import { type Lines, textContains } from "./content.ts";
import type { Metric, Problem, Section } from "./contract.ts";
import { expand, literalPath } from "./glob.ts";
import {
  allMatches,
  formatHeading,
  type Match,
  matchSections,
  parseHeading,
  readable,
  sectionTest,
  Title,
  titleKey,
  titlesOf,
  titleTest,
  wronglyLeveled,
} from "./headings.ts";
import { bodyOf, type Heading, type Outline, outlineOf } from "./markdown.ts";
import { readWorkspaceText } from "./workspace_file.ts";

/** What is needed to check a document's sections. */
interface OutlinedDocument {
  lines: Lines;
  /** With their levels already corrected, so that one repair can fix both a level and the section's content. */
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

function matchProblems(document: OutlinedDocument, match: Match): Problem[] {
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

function missingProblem({ nearMisses }: OutlinedDocument, match: Match): Problem {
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

function bodyProblems({ lines, headings }: OutlinedDocument, section: Section, heading: Heading): Problem[] {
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

/** What the document has in place of a missing heading. */
interface NearMiss {
  line: number;
  hint: string;
}

/** The most headings that one missing heading is compared with. */
const MAX_COMPARED = 2000;
/** The most missing headings of one document that are looked for. A repair prompt lists fewer. */
const MAX_SOUGHT = 50;
const HEADING_LIKE = /^([\s>*+-]*?|<!--\s*)(#{1,6}|\*\*|__|<h[1-6]>)(\s?)(.+)$/;

/** Finds the line that was probably meant to be a missing heading. No heading is offered twice. */
class NearMisses {
  #taken: Set<Heading>;
  #sought = 0;
  #disguised?: (NearMiss & { title: Title })[];

  constructor(private lines: Lines, private outline: Outline, matches: Match[]) {
    this.#taken = new Set(matches.flatMap(({ exact, misleveled }) => [...exact, ...misleveled]));
  }

  /** The near miss for a section that has no heading in its scope, if there is one. */
  find({ section, scope }: Match): NearMiss | undefined {
    if (++this.#sought > MAX_SOUGHT) return undefined;
    const fits = sectionTest(section);
    this.#disguised ??= disguisedHeadings(this.lines.between(1, Infinity), this.outline);
    const lookalike = this.#disguised.find(({ line, title }) =>
      line > (scope.parent?.line ?? 0) && line < scope.endLine && fits(title)
    );
    if (lookalike) return lookalike;

    const strays = scope.headings.filter((heading) => !this.#taken.has(heading)).slice(0, MAX_COMPARED);
    for (const title of titlesOf(section)) {
      const heading = section.is_pattern ? startsAlike(title, strays) : similar(title, strays);
      if (!heading) continue;
      this.#taken.add(heading);
      const hint = `found "${oneLine(heading.title, 60)}" (line ${heading.line}); did you mean "${title}"?`;
      return { line: heading.line, hint };
    }
    return undefined;
  }
}

function wordsOf(title: string): string[] {
  return readable(title).match(/\p{L}[\p{L}\p{M}\p{N}]*/gu) ?? [];
}

/** The heading that misspells `title`, holds it, or shares most of its words with it. */
function similar(title: string, strays: Heading[]): Heading | undefined {
  const wanted = titleKey(title);
  const keys = strays.map((heading) => titleKey(heading.title));
  const closest = suggest(wanted, keys) ?? keys.find((key) => wanted.length >= 4 && key.includes(wanted));
  if (closest !== undefined) return strays[keys.indexOf(closest)];
  const words = wordsOf(title);
  return strays.find((heading) => {
    const own = new Set(wordsOf(heading.title));
    const shared = words.filter((word) => word.length > 3 && own.has(word));
    return shared.length * 4 > own.size + words.length;
  });
}

/** The heading whose first words are nearly those that `pattern` starts with. */
function startsAlike(pattern: string, strays: Heading[]): Heading | undefined {
  const words = wordsOf(pattern.split("*")[0]);
  if (words.length === 0) return undefined;
  const starts = strays.map((heading) => wordsOf(heading.title).slice(0, words.length).join(" "));
  const closest = suggest(words.join(" "), starts.filter(Boolean));
  return closest === undefined ? undefined : strays[starts.indexOf(closest)];
}

/** Lines that look like headings to a person, but not to CommonMark. */
function disguisedHeadings(text: string, { headings, code }: Outline): (NearMiss & { title: Title })[] {
  const real = new Set(headings.map((heading) => heading.line));
  const found: (NearMiss & { title: Title })[] = [];
  let block = 0;
  text.split("\n").forEach((content, index) => {
    const line = index + 1;
    while (block < code.length && code[block][1] < line) block++;
    const parts = content.length > 200 || real.has(line) || found.length > MAX_COMPARED
      ? null
      : HEADING_LIKE.exec(content);
    if (!parts) return;
    const [, lead, marker, space, rest] = parts;
    const hint = `line ${line} ${disguise(lead, marker, space, code[block]?.[0] <= line)}`;
    found.push({ line, hint, title: new Title(rest.replace(/\*\*|__|-->|<\/h\d>|\s#+\s*$/g, "")) });
  });
  return found;
}

function disguise(lead: string, marker: string, space: string, inCode: boolean): string {
  if (inCode) return "has it inside a code fence or indented code, where it does not count";
  if (marker[0] === "<") return "has it as HTML; write it in Markdown";
  if (marker[0] !== "#") return "has it as bold text, not as a heading";
  if (space === "") return 'needs a space after the "#"';
  if (/[^ -~\t]/.test(lead + space)) return 'has a non-breaking space beside the "#"; use a plain one';
  return "has it inside a quote, list, comment or HTML block, where it does not count";
}

/** The items under a heading, over all matching files, or the number of files. Null if there is no such heading. */
export function measureMetric(root: string, { path: pattern, items_under }: Metric): number | null {
  const paths = expand(root, pattern);
  if (items_under === undefined) return paths.length;
  if (paths.length === 0 && literalPath(pattern) === null) return 0;
  const test = titleTest(parseHeading(items_under)?.title ?? items_under);
  const counts = paths.flatMap((path) => {
    const text = readWorkspaceText(root, path);
    const { headings } = outlineOf(typeof text === "string" ? text : "");
    const fits = headings.map((heading) => test(new Title(heading.title)));
    const best = fits.includes("fully") ? "fully" : "loosely";
    const named = headings.filter((_, index) => fits[index] === best);
    const top = named.reduce((level, heading) => Math.min(level, heading.level), Infinity);
    return named.filter((heading) => heading.level === top).map((heading) => bodyOf(headings, heading).items);
  });
  return counts.length === 0 ? null : counts.reduce((sum, items) => sum + items);
}
