import type { Section } from "./contract.ts";
import { type Fit, patternTest, type Title, titleTest } from "./titles.ts";

/** A heading as it is written in Markdown: "## Scope". */
export function formatHeading({ level, title }: { level: number; title: string }): string {
  return `${"#".repeat(level)} ${title}`;
}

/** The section that "## Scope" asks for, or null if `text` is not written as a heading. */
export function parseHeading(text: string): Section | null {
  const parts = /^(#{1,6})(?!#)\s*(\S.*)$/.exec(text.trim());
  return parts && { level: parts[1].length, title: parts[2].replace(/\s#+$/, "").trim() };
}

/** Each title or pattern that a section may have, the usual one first. */
export function titlesOf({ title, also = [] }: Section): string[] {
  return [title, ...also];
}

/** The test of how well a heading's title fits a section, at whatever level. */
export function sectionTest(section: Section): (heading: Title) => Fit {
  const tests = titlesOf(section).map(section.is_pattern ? patternTest : titleTest);
  return (heading) => tests.reduce((best: Fit, test) => best === "fully" ? best : test(heading) ?? best, null);
}

/** The sections, and all that are nested in them. */
export function allSections(sections: Section[] = []): Section[] {
  return sections.flatMap((section) => [section, ...allSections(section.headings)]);
}
