import { plainText } from "./markdown_parser.ts";

const LONGEST_TITLE = 500;
const EMOJI = /(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}✓]|:[a-z_]+:)/u;
const OUTER_EMOJI = new RegExp(`^(?:${EMOJI.source}|[\\s\\p{DI}])+|(?:${EMOJI.source}|[\\s\\p{DI}])+$`, "gu");
const HAN_NUMBER = "[〇零一二三四五六七八九十百千壹贰叁肆伍陆柒捌玖拾]+";
/** Numbering beyond doubt, in any script. */
const NUMBERINGS = [
  /\p{Nd}+(?:[.٫]\p{Nd}+)+(?:[.):、]?\s|[.):、]?(?=\p{sc=Han}))/u, // 2.3
  /\(?\p{Nd}+[a-z]?[.):、](?!\p{Nd})/u, // 1. and (4)
  /\(?(?:[ivx]+|\p{L})[.)]\s/u, // iv. and б)
  new RegExp(`\\(?${HAN_NUMBER}[、.)]`, "u"), // 一、 and (二)
  new RegExp(`[第제]\\s?(?:${HAN_NUMBER}|\\p{Nd}+)\\s?(?:部分|[章节節部条條장절부])[\\s:、.]`, "u"), // 第一章
];
const NUMBERING = new RegExp(`^(?:${NUMBERINGS.map(({ source }) => source).join("|")})\\s*(?:-\\s)?`, "u");
/** "2 Scope" is numbered, but so is "2024 results": only a document's headings lose this. */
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
export type Fit = "fully" | "loosely" | null;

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
export function patternTest(pattern: string): (heading: Title) => Fit {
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
