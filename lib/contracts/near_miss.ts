import { oneLine } from "../text/sanitize.ts";
import { suggest } from "../text/suggest.ts";
import { sectionTest, titlesOf } from "./headings.ts";
import type { Heading, Outline } from "./markdown.ts";
import type { Match } from "./matching.ts";
import type { Lines } from "./placeholders.ts";
import { readable, Title, titleKey } from "./titles.ts";

/** What the document has in place of a missing heading. */
export interface NearMiss {
  line: number;
  hint: string;
}

/** The most headings that one missing heading is compared with. */
const MAX_COMPARED = 2000;
/** The most missing headings of one document that are looked for. A repair prompt lists fewer. */
const MAX_SOUGHT = 50;
const HEADING_LIKE = /^([\s>*+-]*?|<!--\s*)(#{1,6}|\*\*|__|<h[1-6]>)(\s?)(.+)$/;

/** Finds the line that was probably meant to be a missing heading. No heading is offered twice. */
export class NearMisses {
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

/** Lines that look like headings to a person and are none to CommonMark. */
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
