import { oneLine } from "../text/sanitize.ts";
import { suggest } from "../text/suggest.ts";
import type { Section } from "./contract.ts";
import { keysOf, type Match, titleKey } from "./headings.ts";
import type { Heading, Outline } from "./markdown.ts";

/** What the document has in place of a missing heading. */
export interface NearMiss {
  line: number;
  hint: string;
}

/** More strays than this are not compared one by one. */
const MAX_COMPARED = 2000;
const HEADING_LIKE = /^([\s>*+-]*?|<!--\s*)(#{1,6}|\*\*|__|<h[1-6]>)(\s?)(.+)$/;

/** For each missing section that has one, the line that was probably meant to be its heading. */
export function nearMisses(text: string, outline: Outline, matches: Match[]): Map<Section, NearMiss> {
  const misses = new Map<Section, NearMiss>();
  const headingOf = ({ exact, misleveled }: Match): Heading | undefined => exact[0] ?? misleveled[0];
  const missing = matches.filter((match) => !headingOf(match)).map((match) => match.section);
  if (missing.length === 0) return misses;

  const taken = new Set(matches.flatMap((match) => [...match.exact, ...match.misleveled]));
  const strays = new Set(outline.headings.filter((heading) => !taken.has(heading)).slice(0, MAX_COMPARED));
  const claim = (section: Section, heading: Heading | undefined): void => {
    if (!heading) return;
    strays.delete(heading);
    const hint = `found "${oneLine(heading.title, 60)}" (line ${heading.line}); did you mean "${section.title}"?`;
    misses.set(section, { line: heading.line, hint });
  };

  const disguised = disguisedHeadings(text, outline);
  for (const section of missing) {
    const lookalike = disguised.get(titleKey(section.title));
    if (lookalike) misses.set(section, lookalike);
    else claim(section, similar(section, [...strays]));
  }
  // What is left may have been renamed outright: a stray of the right level stands between its neighbours.
  matches.forEach(({ section }, index) => {
    if (!missing.includes(section) || misses.has(section)) return;
    const after = matches.slice(0, index).map(headingOf).findLast(Boolean);
    const before = matches.slice(index + 1).map(headingOf).find(Boolean);
    const between = [...strays].filter(({ level, line }) =>
      level === section.level && line > (after?.line ?? 0) && line < (before?.line ?? Infinity)
    );
    claim(section, after ? between[0] : between.find((heading) => heading.filled));
  });
  return misses;
}

function similar(section: Section, strays: Heading[]): Heading | undefined {
  const wanted = titleKey(section.title);
  const keys = strays.map((heading) => titleKey(heading.title));
  const closest = suggest(wanted, keys) ?? keys.find((key) => wanted.length >= 4 && key.includes(wanted));
  return closest === undefined ? undefined : strays[keys.indexOf(closest)];
}

/** Lines that look like headings to a person and are none to CommonMark, by title. */
function disguisedHeadings(text: string, { headings, code }: Outline): Map<string, NearMiss> {
  const real = new Set(headings.map((heading) => heading.line));
  const found = new Map<string, NearMiss>();
  let block = 0;
  text.split("\n").forEach((content, index) => {
    const line = index + 1;
    while (block < code.length && code[block][1] < line) block++;
    const parts = content.length > 200 || real.has(line) || found.size > MAX_COMPARED
      ? null
      : HEADING_LIKE.exec(content);
    if (!parts) return;
    const [, lead, marker, space, rest] = parts;
    const hint = `line ${line} ${disguise(lead, marker, space, code[block]?.[0] <= line)}`;
    for (const key of keysOf(rest.replace(/\*\*|__|-->|<\/h\d>|\s#+\s*$/g, ""))) {
      if (!found.has(key)) found.set(key, { line, hint });
    }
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
