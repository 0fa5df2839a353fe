import type { Section } from "./contract.ts";
import type { Heading } from "./markdown.ts";
import { plainText } from "./markdown_parser.ts";

const LONGEST_TITLE = 500;
const EMOJI = /(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}✓]|:[a-z_]+:)/u;
const OUTER_EMOJI = new RegExp(`^(?:${EMOJI.source}|[\\s\\p{DI}])+|(?:${EMOJI.source}|[\\s\\p{DI}])+$`, "gu");
/** "1.", "2.3", "(4)", "iv." and "b)": numbering beyond doubt. */
const NUMBERING = /^(?:\d+(?:\.\d+)+[.):]?\s|\(?\d+[a-z]?[.):、](?!\d)|\(?(?:[ivx]+|[a-z])[.)]\s)\s*(?:-\s)?/;
/** "2 Scope" is numbered, but so is "2024 results": only a document's headings lose this. */
const BARE_NUMBER = /^\d+\s+(?:[-|·]\s*)?/;
/** Spacing, and a hyphen in its place. */
const IGNORED = /[\s\p{DI}]|(?<=\p{L})-(?=\p{L})/gu;

function withoutEmoji(text: string): string {
  return /[^ -9;-~]/.test(text) ? text.replace(OUTER_EMOJI, "") || text : text;
}

function fold(title: string): string {
  const text = withoutEmoji(plainText(title.slice(0, LONGEST_TITLE)).replace(/\{#[\w-]+\}$/, "").trim());
  return text.normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[‐-―]/g, "-");
}

function squeeze(text: string): string {
  return withoutEmoji(text).replaceAll("&", "and").replace(IGNORED, "").replace(/(?<!\.)[:.。]$/, "");
}

/** A title with all that matching ignores taken out. */
export function titleKey(title: string): string {
  const text = fold(title);
  return squeeze(text.replace(NUMBERING, "")) || squeeze(text);
}

/** The keys of the required titles that a document's heading would satisfy. */
export function keysOf(title: string): string[] {
  const key = titleKey(title);
  if (!/\d/.test(key)) return [key];
  return [...new Set([key, squeeze(fold(title).replace(BARE_NUMBER, ""))])];
}

/** A function that gives the document's headings with a title, at whatever level. */
export function indexHeadings(headings: Heading[]): (title: string) => Heading[] {
  const byKey = new Map<string, Heading[]>();
  for (const heading of headings) {
    for (const key of keysOf(heading.title)) {
      if (byKey.has(key)) byKey.get(key)!.push(heading);
      else byKey.set(key, [heading]);
    }
  }
  return (title) => byKey.get(titleKey(title)) ?? [];
}

/** A required section, and the headings that may be it. */
export interface Match {
  section: Section;
  /** Those with the title and the level. */
  exact: Heading[];
  /** If there are none: those with the title that no other required section accounts for. */
  misleveled: Heading[];
}

/** Finds each required section among a document's headings. */
export function matchSections(headings: Heading[], sections: Section[]): Match[] {
  const titled = indexHeadings(headings);
  const named = sections.map((section) => titled(section.title));
  const exact = sections.map((section, index) => named[index].filter((heading) => heading.level === section.level));
  const taken = new Set(exact.flat());
  return sections.map((section, index) => ({
    section,
    exact: exact[index],
    misleveled: exact[index].length > 0 ? [] : named[index].filter((heading) => !taken.has(heading)),
  }));
}

/** A heading as it is written in Markdown: "## Scope". */
export function formatHeading({ level, title }: { level: number; title: string }): string {
  return `${"#".repeat(level)} ${title}`;
}

/** The section that "## Scope" asks for, or null if `text` is not written as a heading. */
export function parseHeading(text: string): Section | null {
  const parts = /^(#{1,6})(?!#)\s*(\S.*)$/.exec(text.trim());
  return parts && { level: parts[1].length, title: parts[2].replace(/\s#+$/, "").trim() };
}
