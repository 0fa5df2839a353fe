import * as z from "zod";
import { flag, listOf, text, whole } from "./fields.ts";

/** An entry of `headings`, written in full. */
export interface WrittenSection {
  heading?: string;
  pattern?: string;
  also?: string[];
  min_items?: number;
  contains?: string[];
  forbid?: z.output<typeof placeholders>;
  headings?: (string | WrittenSection)[];
}

const placeholder = z.strictObject({
  text,
  in_code: flag.optional().describe("Whether it is also forbidden inside code. Default false."),
});
const placeholders = listOf(z.union([text, placeholder])).optional();
const jsonSchema = z.union([z.record(z.string(), z.unknown()), z.string(), z.boolean()]).optional();

const sections: z.ZodType<(string | WrittenSection)[]> = listOf(z.union([text, z.lazy(() => section)]));

const section: z.ZodType<WrittenSection> = z.strictObject({
  heading: text.optional().describe('The heading with its level, as in "# Scope".'),
  pattern: text.optional().describe('In place of heading: one in which * is any text, as in "## Step *".'),
  also: listOf(text).optional().describe("Other titles or patterns that will do."),
  min_items: whole(0).optional()
    .describe("The least number of list items, table rows or subsections under it. With 0, it may be empty."),
  contains: listOf(text).optional().describe("Regular expressions that must match the text under it."),
  forbid: placeholders.describe("Placeholders that must not stand in the section."),
  headings: sections.optional().describe("The headings that must stand under it."),
});

/** An entry of `artifacts`, written in full. */
export const artifactSchema = z.strictObject({
  path: text.describe("A path or glob, relative to the repository's root."),
  min_count: whole(0).optional().describe("The least number of matching files. Default 1."),
  fresh: flag.optional().describe("Whether this step must have written it. Default true."),
  headings: sections.optional().describe('Required headings, as in "# Scope".'),
  forbid: placeholders.describe("Placeholders that must not stand anywhere in the file."),
  frontmatter: jsonSchema.describe("A JSON Schema for a Markdown file's frontmatter, inline or as a path."),
  schema: jsonSchema.describe("A JSON Schema for a YAML or JSON file, inline or as a path."),
});

/** An artifact as written in full. */
export type WrittenArtifact = z.output<typeof artifactSchema>;
