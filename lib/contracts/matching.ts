import type { Section } from "./contract.ts";
import { allSections, sectionTest } from "./headings.ts";
import type { Heading } from "./markdown.ts";
import { type Fit, Title, titleKey } from "./titles.ts";

/** The part of a document in which sections are looked for: all of it, or what stands under one heading. */
export interface Scope {
  parent: Heading | null;
  headings: Heading[];
  /** The line of the heading that ends it; Infinity at the end of the document. */
  endLine: number;
}

/** A required section, and the headings in one scope that may be it. */
export interface Match {
  section: Section;
  scope: Scope;
  /** Those with the title and the level. */
  exact: Heading[];
  /** Those that were probably meant to be it, but have another level. */
  misleveled: Heading[];
  /** The matches of its nested sections, under each of those headings. */
  nested: Map<Heading, Match[]>;
}

/** Finds each required section among a document's headings, and each nested one under its parent. */
export function matchSections(headings: Heading[], sections: Section[]): Match[] {
  return new Matcher(headings, allSections(sections)).match({ parent: null, headings, endLine: Infinity }, sections);
}

/** The matches, and all that are nested in them. */
export function allMatches(matches: Match[]): Match[] {
  return matches.flatMap((match) => [match, ...[...match.nested.values()].flatMap(allMatches)]);
}

/** The headings whose level is reported: all for a pattern, and the first for a title, which is needed only once. */
export function wronglyLeveled({ section, misleveled }: Pick<Match, "section" | "misleveled">): Heading[] {
  return section.is_pattern ? misleveled : misleveled.slice(0, 1);
}

/** A pattern such as "Scenario: *" names what a heading is, so a heading that fits it is meant at any level. */
export function isLabel({ is_pattern, title }: Section): boolean {
  return is_pattern === true && /^[^*]*\p{L}[^*]*[:：]/u.test(title);
}

class Matcher {
  /** For each section, the headings that have its title. */
  #fits = new Map<Section, Map<Heading, Fit>>();
  /** The headings that have both the title and the level of some section. They are never taken for another. */
  #placed = new Set<Heading>();

  constructor(headings: Heading[], sections: Section[]) {
    const tests = sections.map(sectionTest);
    for (const section of sections) this.#fits.set(section, new Map());
    for (const heading of headings) {
      const title = new Title(heading.title);
      const fits = tests.map((test) => test(title));
      sections.forEach((section, index) => {
        if (fits[index] === null || (fits[index] === "loosely" && isContested(section, sections, fits))) return;
        this.#fits.get(section)!.set(heading, fits[index]);
        if (heading.level === section.level) this.#placed.add(heading);
      });
    }
  }

  match(scope: Scope, sections: Section[]): Match[] {
    const matches = sections.map((section) => this.#find(scope, section));
    const levels = new Map(matches.flatMap((match) => wronglyLeveled(match).map((it) => [it, match.section.level])));
    for (const match of matches) {
      const { section } = match;
      if (!section.headings?.length) continue;
      const parents = new Set([...match.exact, ...wronglyLeveled(match)]);
      scope.headings.forEach((heading, index) => {
        if (!parents.has(heading)) return;
        match.nested.set(heading, this.match(this.#under(scope, index, section, levels), section.headings!));
      });
    }
    return matches;
  }

  #find(scope: Scope, section: Section): Match {
    const fits = this.#fits.get(section)!;
    const titled = scope.headings.filter((heading) => fits.has(heading));
    const leveled = titled.filter((heading) => heading.level === section.level);
    const full = leveled.filter((heading) => fits.get(heading) === "fully");
    const exact = full.length > 0 ? full : leveled;
    const misleveled = titled.filter((heading) => this.#isMisleveled(heading, section, exact.length > 0));
    return { section, scope, exact, misleveled, nested: new Map() };
  }

  #isMisleveled(heading: Heading, section: Section, isFound: boolean): boolean {
    if (this.#placed.has(heading) || !this.#fits.get(section)!.has(heading)) return false;
    const fitsAnything = section.is_pattern && !/[^\s*]/.test(section.title);
    return isLabel(section) || (!isFound && !fitsAnything);
  }

  /** What will stand under a scope's heading once the levels are right. `levels` has those of its misleveled peers. */
  #under(scope: Scope, index: number, section: Section, levels: Map<Heading, number>): Scope {
    const inner = allSections(section.headings);
    const found = new Set<Section>();
    let end = index + 1;
    for (; end < scope.headings.length; end++) {
      const next = scope.headings[end];
      const belongs = (levels.get(next) ?? next.level) > section.level ||
        (!levels.has(next) && inner.some((child) => this.#isMisleveled(next, child, found.has(child))));
      if (!belongs) break;
      for (const child of inner) {
        if (next.level === child.level && this.#fits.get(child)!.has(next)) found.add(child);
      }
    }
    const endLine = scope.headings[end]?.line ?? scope.endLine;
    return { parent: scope.headings[index], headings: scope.headings.slice(index + 1, end), endLine };
  }
}

/** A remark is not ignored where it is what tells two required titles apart, as in "API" and "API (v2)". */
function isContested(section: Section, sections: Section[], fits: Fit[]): boolean {
  return sections.some((other, index) =>
    fits[index] !== null && !other.is_pattern && other !== section && titleKey(other.title) !== titleKey(section.title)
  );
}
