// Finds the sections that a contract requires among a document's headings. Titles are compared as a reader would compare
// them, ignoring case, numbering, markup and emoji.

import type { Section } from "./contract.ts";
import { type Heading, plainText } from "./markdown.ts";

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
function allSections(sections: Section[] = []): Section[] {
  return sections.flatMap((section) => [section, ...allSections(section.headings)]);
}

/** The part of a document in which sections are looked for: all of it, or what stands under one heading. */
interface Scope {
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

/** The headings to report for a wrong level: all of them for a pattern, but only the first for a plain title. */
export function wronglyLeveled({ section, misleveled }: Pick<Match, "section" | "misleveled">): Heading[] {
  return section.is_pattern ? misleveled : misleveled.slice(0, 1);
}

/** Whether the pattern starts with a label, as "Scenario: *" does. A heading with that label counts at any level. */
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

  /** The scope under the heading at `index`, once levels are fixed. `levels` has the right level of each wrong sibling. */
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

/** Whether a heading also fits another required title. Then its remark matters, as with "API" and "API (v2)". */
function isContested(section: Section, sections: Section[], fits: Fit[]): boolean {
  return sections.some((other, index) =>
    fits[index] !== null && !other.is_pattern && other !== section && titleKey(other.title) !== titleKey(section.title)
  );
}

const LONGEST_TITLE = 500;
const EMOJI = /(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}✓]|:[a-z_]+:)/u;
const OUTER_EMOJI = new RegExp(`^(?:${EMOJI.source}|[\\s\\p{DI}])+|(?:${EMOJI.source}|[\\s\\p{DI}])+$`, "gu");
const HAN_NUMBER = "[〇零一二三四五六七八九十百千壹贰叁肆伍陆柒捌玖拾]+";
/** Prefixes that can only be numbering, in any script. */
const NUMBERINGS = [
  /\p{Nd}+(?:[.٫]\p{Nd}+)+(?:[.):、]?\s|[.):、]?(?=\p{sc=Han}))/u, // 2.3
  /\(?\p{Nd}+[a-z]?[.):、](?!\p{Nd})/u, // 1. and (4)
  /\(?(?:[ivx]+|\p{L})[.)]\s/u, // iv. and б)
  new RegExp(`\\(?${HAN_NUMBER}[、.)]`, "u"), // 一、 and (二)
  new RegExp(`[第제]\\s?(?:${HAN_NUMBER}|\\p{Nd}+)\\s?(?:部分|[章节節部条條장절부])[\\s:、.]`, "u"), // 第一章
];
const NUMBERING = new RegExp(`^(?:${NUMBERINGS.map(({ source }) => source).join("|")})\\s*(?:-\\s)?`, "u");
/** "2 Scope" is numbered, but "2024 results" is not. So a heading is tried both ways, and a required title keeps it. */
const BARE_NUMBER = new RegExp(`^(?:\\p{Nd}+|${HAN_NUMBER})\\s+(?:[-|·]\\s*)?`, "u");
/** Spacing, and a hyphen in its place. */
const IGNORED = /[\s\p{DI}]|(?<=\p{L})-(?=\p{L})/gu;
const REMARK = /(?<=\S)\s*(?:\([^()]*\)|\[[^[\]]*\]|【[^【】]*】)[:.。]?$/;
/** Spaces that say nothing about where a word ends. */
const LOOSE_SPACE = / ?([:\-\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]) ?/gu;
/** Stands for a pattern's `*` while it is read as Markdown. */
const STAR = "\ue000";

/** One form for all cases of a text: "ß" is "SS", Turkish has four letters "i", and Greek capitals lose their accent. */
function foldCase(text: string): string {
  const lower = text.toLowerCase();
  if (!/[^ -~]/.test(lower)) return lower;
  return lower.toUpperCase().toLowerCase().normalize("NFD").replace(/(?<=i)\u0307|(?<=\p{sc=Greek})\u0301/gu, "")
    .replaceAll("ς", "σ").normalize("NFC");
}

function withoutEmoji(text: string): string {
  return /[^ -9;-~]/.test(text) ? text.replace(OUTER_EMOJI, "") || text : text;
}

/** A title as it is read: without markup or emoji, in one case and one Unicode form. */
export function readable(title: string): string {
  const text = withoutEmoji(plainText(title.slice(0, LONGEST_TITLE)).replace(/\{#[\w-]+\}$/, "").trim());
  const plain = text.replace(/^[①-⑳](?![.、])/, "$&.").normalize("NFKC");
  return foldCase(plain).replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[‐-―]/g, "-");
}

function squeeze(text: string): string {
  return withoutEmoji(text).replaceAll("&", "and").replace(IGNORED, "").replace(/(?<!\.)[:.。]$/, "");
}

function keyOf(text: string): string {
  return squeeze(text.replace(NUMBERING, "")) || squeeze(text);
}

/** A title with all that matching ignores taken out, except a remark in brackets. */
export function titleKey(title: string): string {
  return keyOf(readable(title));
}

/** How well a heading fits a required title: "loosely" is when only one of the two ends in a remark in brackets. */
type Fit = "fully" | "loosely" | null;

/** A document's heading, in the forms in which it is compared. */
export class Title {
  readonly text: string;
  /** The text without its remark, if it has one. */
  readonly stem: string | null;
  readonly keys: string[];
  readonly keysWithoutRemark: string[];

  constructor(written: string) {
    const keysOf = (text: string): string[] =>
      BARE_NUMBER.test(text) ? [keyOf(text), squeeze(text.replace(BARE_NUMBER, ""))] : [keyOf(text)];
    this.text = readable(written);
    this.keys = keysOf(this.text);
    this.stem = withoutRemark(written);
    this.keysWithoutRemark = this.stem === null ? [] : keysOf(this.stem);
  }
}

/** A title as it is read, less the remark in brackets that it ends in; null if it has none. */
function withoutRemark(written: string): string | null {
  if (written.length > LONGEST_TITLE || !/[)\]）］】]/.test(written)) return null;
  // Markdown would read a remark in square brackets as a link, and drop the brackets.
  const stem = readable(written.replace(/(?<=[^\s\]*_])\s*[*_]*\[[^[\]]*\][*_:.]*$/, "")).replace(REMARK, "");
  return stem === readable(written) ? null : stem;
}

/** The test of whether a heading has the required `title`. */
export function titleTest(title: string): (heading: Title) => Fit {
  const text = readable(title);
  const [key, stem] = [keyOf(text), keyOf(withoutRemark(title) ?? text)];
  return ({ keys, keysWithoutRemark }) =>
    keys.includes(key) ? "fully" : keys.includes(stem) || keysWithoutRemark.includes(key) ? "loosely" : null;
}

/** The test of whether a heading fits `pattern`, in which `*` is any text. Spaces count, so "Step *" spares "Steps". */
function patternTest(pattern: string): (heading: Title) => Fit {
  const spaced = (text: string): string =>
    withoutEmoji(text).replaceAll("&", "and").replace(/\p{DI}/gu, "").replace(/\s+/g, " ").replace(LOOSE_SPACE, "$1");
  const pieces = spaced(readable(pattern.replaceAll("*", STAR))).split(STAR);
  return ({ text, stem }) => {
    const forms = [text, stem ?? text.replace(/[:.。]$/, "")]
      .flatMap((form) => [form, form.replace(NUMBERING, ""), form.replace(BARE_NUMBER, "")]);
    return [...new Set(forms)].some((form) => hasPieces(spaced(form), pieces)) ? "fully" : null;
  };
}

/** Whether `text` starts with the first piece, ends with the last, and has the others between them in order. */
function hasPieces(text: string, [first, ...rest]: string[]): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}
