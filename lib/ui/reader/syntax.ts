import type { createLowlight } from "lowlight";
import type { Line, Span, Style } from "../lines/line.ts";

type Lowlight = ReturnType<typeof createLowlight>;
type Node = ReturnType<Lowlight["highlight"]>["children"][number];

/** The style of each of highlight.js's scopes. Any other keeps the style around it. */
const STYLES: Record<string, Style> = {
  "hljs-keyword": "keyword",
  "hljs-name": "keyword",
  "hljs-selector-tag": "keyword",
  "hljs-meta": "keyword",
  "hljs-bullet": "keyword",
  "hljs-string": "string",
  "hljs-regexp": "string",
  "hljs-code": "string",
  "hljs-number": "constant",
  "hljs-literal": "constant",
  "hljs-symbol": "constant",
  "hljs-type": "constant",
  "hljs-built_in": "constant",
  "hljs-title": "definition",
  "hljs-section": "definition",
  "hljs-selector-class": "definition",
  "hljs-selector-id": "definition",
  "hljs-strong": "strong",
  "hljs-emphasis": "emphasis",
  "hljs-comment": "comment",
  "hljs-subst": "plain",
};

/** The names and extensions that highlight.js does not know by itself. */
const ALIASES = { bash: ["dockerfile", "env"], makefile: ["gnumakefile"], ruby: ["gemfile"], xml: ["vue", "svelte"] };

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

/** Consecutive lines, which are safe to show, in the colours of their syntax. */
export function colourLines(lines: readonly string[], language: string): Line[] {
  const coloured: Span[][] = [[]];
  const visit = (node: Node, style: Style): void => {
    if (node.type === "element") {
      const [scope] = node.properties.className as string[];
      for (const child of node.children) visit(child, STYLES[scope] ?? style);
    } else if (node.type === "text") {
      node.value.split("\n").forEach((text, index) => {
        if (index > 0) coloured.push([]);
        const line = coloured[coloured.length - 1];
        if (line.at(-1)?.style === style) line.push({ text: line.pop()?.text + text, style });
        else if (text !== "") line.push({ text, style });
      });
    }
  };
  for (const node of lowlight?.highlight(language, lines.join("\n")).children ?? []) visit(node, "plain");
  return coloured;
}
