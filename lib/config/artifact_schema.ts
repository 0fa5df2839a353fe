import * as z from "zod";
import { flag, listOf, text, whole } from "./fields.ts";

const placeholders = listOf(text).optional();
const jsonSchema = z.union([z.record(z.string(), z.unknown()), z.string(), z.boolean()]).optional();

const section = z.strictObject({
  heading: text.describe('The heading with its level, as in "# Scope".'),
  min_items: whole(0).optional().describe("The least number of list items, table rows or subsections under it."),
  forbid: placeholders.describe("Placeholders that must not stand in the section."),
});

/** An entry of `artifacts`, written in full. */
export const artifactSchema = z.strictObject({
  path: text.describe("A path or glob, relative to the repository's root."),
  min_count: whole(0).optional().describe("The least number of matching files. Default 1."),
  fresh: flag.optional().describe("Whether this step must have written it. Default true."),
  headings: listOf(z.union([text, section])).optional().describe('Required headings, as in "# Scope".'),
  forbid: placeholders.describe("Placeholders that must not stand anywhere in the file."),
  frontmatter: jsonSchema.describe("A JSON Schema for a Markdown file's frontmatter, inline or as a path."),
  schema: jsonSchema.describe("A JSON Schema for a YAML or JSON file, inline or as a path."),
});

/** An artifact as written in full. */
export type WrittenArtifact = z.output<typeof artifactSchema>;
