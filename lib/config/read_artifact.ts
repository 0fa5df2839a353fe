import { type Artifact, isMarkdown } from "../contracts/contract.ts";
import { literalPath } from "../contracts/glob.ts";
import type { WrittenArtifact } from "./artifact_schema.ts";
import { readSchema } from "./read_schema.ts";
import { readForbidden, readSections } from "./read_sections.ts";
import type { Place } from "./source.ts";

/** Formats that would be read as YAML, so that no repair could satisfy a schema. */
const OTHER_DATA = /\.(toml|ini|jsonl|ndjson|xml|csv|tsv)$/i;

/** The artifact written at `place`, whose `path` has been checked already. */
export function readArtifact(written: WrittenArtifact, path: string, place: Place): Artifact {
  const { min_count = 1, fresh = true, headings = [], forbid = [], frontmatter, schema } = written;
  if (written.path.endsWith("/")) {
    place.at("path").fail(`an artifact is a file; for all in a folder, write "${path}/**"`);
  }
  if (min_count > 1 && literalPath(path) !== null) {
    place.at("min_count").fail(`"${path}" is one file, so it can never match ${min_count} times; use a glob`);
  }
  if (schema !== undefined && isMarkdown(path, { headings, frontmatter })) {
    place.at("schema").fail('"schema" is for YAML and JSON files; for a Markdown file use "frontmatter"', "key");
  }
  if (schema !== undefined && OTHER_DATA.test(path)) {
    place.at("schema").fail(
      `"schema" is for YAML and JSON files; validate "${path}" with a command in "checks"`,
      "key",
    );
  }
  if (frontmatter === false || schema === false) {
    place.at(schema === false ? "schema" : "frontmatter").fail(
      "no file can satisfy the schema false; leave the key out",
    );
  }
  return {
    path,
    min_count,
    fresh,
    headings: readSections(headings, place.at("headings")),
    forbid: readForbidden(forbid),
    ...frontmatter !== undefined && {
      frontmatter: frontmatter === true ? { minProperties: 1 } : readSchema(frontmatter, place.at("frontmatter")),
    },
    ...schema !== undefined && { schema: readSchema(schema, place.at("schema")) },
  };
}
