import { isRecord, ParseError } from "../text/data.ts";
import { parseYamlDocument } from "../text/yaml.ts";
import type { JsonSchema, Problem } from "./contract.ts";
import { type Outline, outlineOf } from "./markdown.ts";
import { schemaProblems } from "./schema_problems.ts";
import { readWorkspaceText } from "./workspace_file.ts";

/** The fields of a file's frontmatter; null if the file or its frontmatter is absent or broken. */
export function readFrontmatter(root: string, path: string): Record<string, unknown> | null {
  const text = readWorkspaceText(root, path);
  const frontmatter = typeof text === "string" ? outlineOf(text).frontmatter : null;
  if (!frontmatter) return null;
  try {
    const value = parseYamlDocument(frontmatter.text).value ?? {};
    return isRecord(value) ? value : null;
  } catch (error) {
    if (error instanceof ParseError) return null;
    throw error;
  }
}

/** How a document's frontmatter fails `schema`. A document needs none if the schema requires no field. */
export function frontmatterProblems({ frontmatter }: Outline, schema: JsonSchema): Problem[] {
  const rule = "frontmatter";
  const problems = schemaProblems(schema, rule, () => {
    const document = parseYamlDocument(frontmatter?.text ?? "");
    const value = document.value ?? {};
    if (!isRecord(value)) {
      throw new ParseError('expected "key: value" lines, with a space after the colon', document.locate([]));
    }
    return { ...document, value };
  });
  if (frontmatter) return problems.map((problem) => ({ ...problem, line: (problem.line ?? 1) + frontmatter.line - 1 }));
  if (problems.length === 0) return [];
  const message = 'found no frontmatter; expected "key: value" lines between two "---" lines at the very top: ' +
    problems.map((problem) => problem.message).join("; ");
  return [{ line: 1, rule, message }];
}
