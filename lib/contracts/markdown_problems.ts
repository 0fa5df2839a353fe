import type { Artifact, Problem } from "./contract.ts";
import { frontmatterProblems } from "./frontmatter.ts";
import { type Outline, outlineOf } from "./markdown.ts";
import { Lines } from "./placeholders.ts";
import { sectionProblems } from "./section_problems.ts";

const HIDDEN_BY_A_FENCE = ["heading-missing", "frontmatter", "truncated"];

/** Every way in which a Markdown text falls short of `artifact`. */
export function markdownProblems(text: string, artifact: Artifact): Problem[] {
  const outline = outlineOf(text);
  if (outline.tangled !== null) {
    const message = "quotes and lists are nested too deeply or run together here; put blank lines between them";
    return [{ line: outline.tangled, rule: "unreadable", message }];
  }
  const problems = contentProblems(text, outline, artifact);
  // A sound document may also begin and end with code, so a fence is blamed only where it hides something.
  const hides = outline.headings.length === 0 || problems.some(({ rule }) => HIDDEN_BY_A_FENCE.includes(rule));
  const wrapper = hides ? wrapperLine(text, artifact) : null;
  if (wrapper === null) return problems;
  const message = "the whole document is wrapped in a code fence; remove the first and last fence lines";
  return [{ line: wrapper, rule: "wrapped", message }];
}

function contentProblems(text: string, outline: Outline, artifact: Artifact): Problem[] {
  const lines = new Lines(text, outline.code);
  const { unclosed } = outline;
  return [
    ...artifact.frontmatter === undefined || unclosed?.what === "frontmatter"
      ? []
      : frontmatterProblems(outline, artifact.frontmatter),
    ...unclosed
      ? [{
        line: unclosed.line,
        rule: "truncated",
        message: `the file ends inside the ${unclosed.what} that opens here; close it and finish the document`,
      }]
      : [],
    ...sectionProblems(lines, outline, artifact.headings),
    ...lines.placeholders(artifact.forbid),
  ];
}

/** The line of a fence that holds the whole document, as when a chat reply is saved as it came. */
function wrapperLine(text: string, { headings, frontmatter }: Artifact): number | null {
  const opening = /^(\s*)(?:`{3,}|~{3,}) *(?:(markdown|md) *)?\n\s*(#|---)?/i.exec(text);
  if (!opening || !/(?:```|~~~)$/.test(text.trimEnd().slice(-3))) return null;
  const structured = opening[3] !== undefined && (headings.length > 0 || frontmatter !== undefined);
  return opening[2] || structured ? opening[1].split("\n").length : null;
}
