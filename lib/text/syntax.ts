// Splits source into tokens with highlight.js's grammars: for colour on the screen, and to tell code from comments.
import type { createLowlight } from "lowlight";

type Lowlight = ReturnType<typeof createLowlight>;
type SyntaxNode = ReturnType<Lowlight["highlight"]>["children"][number];

/** A piece of source, and highlight.js's scopes around it, outermost first, such as "hljs-string". */
interface Token {
  text: string;
  scopes: readonly string[];
}

/** Two copies of a source text, both as long as it, so that an offset means the same in all three. */
export interface Masked {
  /** The code alone: comments are blanked, and every character of a string, line feeds included, is `"`. */
  code: string;
  /** The comments alone: everything else is blanked. */
  comments: string;
}

/** The names and extensions that highlight.js does not know by itself. */
const ALIASES = { bash: ["dockerfile", "env"], makefile: ["gnumakefile"], ruby: ["gemfile"], xml: ["vue", "svelte"] };
/** "xml" is JSX. */
const LITERALS = ["hljs-string", "hljs-regexp", "xml"];
/** Some grammars take time with the square of a line's length, so such a line is masked as one string. */
const LONG_LINE = /^.{1000,}/gm;
/** The grammar of JavaScript misses a regular expression in `if (/.../.test(x))`, which it takes for parameters. */
const REGEXP_ARGUMENT = /(?<=\b(?:if|while) \(!?)\/(?![*/])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+\//g;

let lowlight: Lowlight | undefined;

/** Loads the grammars. Until this has resolved, no language is known. */
export async function loadSyntax(): Promise<void> {
  const { common, createLowlight } = await import("lowlight");
  if (lowlight) return;
  lowlight = createLowlight(common);
  lowlight.registerAlias(ALIASES);
}

/** The language of a file's path or of a code fence's label; null if it is not known. */
export function languageOf(name: string): string | null {
  const language = name.toLowerCase().split(/[/.]/).at(-1) ?? "";
  return /^[a-z\d+#-]+$/.test(language) && language !== "constructor" && lowlight?.registered(language)
    ? language
    : null;
}

/** The tokens of `text`, in order. Joined, they are the text. */
export function tokenise(text: string, language: string): Token[] {
  const tokens: Token[] = [];
  const visit = (node: SyntaxNode, scopes: string[]): void => {
    if (node.type === "text") tokens.push({ text: node.value, scopes });
    if (node.type !== "element") return;
    const inner = [...scopes, (node.properties.className as string[])[0]];
    for (const child of node.children) visit(child, inner);
  };
  for (const node of lowlight?.highlight(language, text).children ?? []) visit(node, []);
  return tokens;
}

/** Separates the code of a file from its comments and strings. Null if its language is not known. */
export function mask(text: string, path: string): Masked | null {
  const language = languageOf(path);
  if (language === null) return null;
  const blank = (piece: string): string => piece.replace(/[^\n]/g, " ");
  const masked = { code: "", comments: "" };
  const quoted = (piece: string): string => `"${"x".repeat(piece.length - 2)}"`;
  const short = text.replace(LONG_LINE, quoted);
  const readable = /^[cm]?[jt]sx?$/.test(language) ? short.replace(REGEXP_ARGUMENT, quoted) : short;
  for (const { text, scopes } of tokenise(readable, language)) {
    const isLiteral = scopes.some((scope) => LITERALS.includes(scope));
    const isComment = !isLiteral && scopes.includes("hljs-comment");
    masked.code += isLiteral ? '"'.repeat(text.length) : isComment ? blank(text) : text;
    masked.comments += isComment ? text : blank(text);
  }
  return masked;
}
