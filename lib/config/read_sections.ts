import { expressionProblem } from "../contracts/content_pattern.ts";
import type { Forbidden, Section } from "../contracts/contract.ts";
import { formatHeading, parseHeading } from "../contracts/headings.ts";
import { describeValue } from "../text/data.ts";
import { oneLine } from "../text/sanitize.ts";
import type { WrittenSection } from "./artifact_schema.ts";
import type { Place } from "./source.ts";

/** Pieces of a regular expression. In a pattern they would be plain text, and no heading would ever fit. */
const EXPRESSION = /\\[dswS]|\.\+|\[\w-\w\]|^\^|\$$|\(\w[^()]*\|[^()]*\)|(?:^|\s)\.\*/;

/** The list of `headings` written at `place`, under the section `parent` if it is nested. */
export function readSections(written: (string | WrittenSection)[], place: Place, parent?: Section): Section[] {
  return written.map((entry, index) => {
    // One entry may stand for the list, and is then found at the list's own place.
    const own = place.has(index) ? place.at(index) : place;
    return readSection(typeof entry === "string" ? { heading: entry } : entry, own, parent);
  });
}

/** The placeholders of a `forbid`, each in its shortest form. */
export function readForbidden(written: NonNullable<WrittenSection["forbid"]>): Forbidden[] {
  return written.map((entry) =>
    typeof entry === "string" ? entry : entry.in_code ? { text: entry.text, in_code: true } : entry.text
  );
}

function readSection(written: WrittenSection, place: Place, parent: Section | undefined): Section {
  const { pattern, also, min_items, contains, forbid, headings } = written;
  const section = readHeading(written, place, parent);
  contains?.forEach((source, index) => {
    const problem = expressionProblem(source);
    if (problem) place.at("contains", index).fail(`${describeValue(source)} is not a regular expression: ${problem}`);
  });
  return {
    ...section,
    ...pattern !== undefined && { is_pattern: true },
    ...also && { also: also.map((title, index) => readAlternative(title, section, place.at("also", index))) },
    ...min_items === 0 ? { may_be_empty: true } : min_items && { min_items },
    ...contains && { contains },
    ...forbid && { forbid: readForbidden(forbid) },
    ...headings && { headings: readSections(headings, place.at("headings"), section) },
  };
}

function readHeading({ heading, pattern }: WrittenSection, place: Place, parent: Section | undefined): Section {
  if (heading !== undefined && pattern !== undefined) {
    place.at("pattern").fail('give "heading" or "pattern", not both', "key");
  }
  const text = heading ?? pattern ?? place.fail('"heading" is missing; give it, or a "pattern"');
  const key = heading === undefined ? "pattern" : "heading";
  const at = place.at(key);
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
function readAlternative(text: string, section: Section, place: Place): string {
  const { level, title } = parseHeading(text) ?? { level: section.level, title: text.trim() };
  if (level !== section.level) {
    place.fail(`an alternative has the level of "${formatHeading(section)}"; write "${title}"`);
  }
  return title;
}
