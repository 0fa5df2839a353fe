/** A JSON Schema, as parsed data. */
export type JsonSchema = Record<string, unknown> | boolean;

/** A placeholder that must not be left in a file. Given as text alone, it is allowed inside code. */
export type Forbidden = string | { text: string; in_code: boolean };

/** A heading that a Markdown artifact must have, and what its section must hold. */
export interface Section {
  level: number;
  title: string;
  /** Other titles that will do. */
  also?: string[];
  /** Whether `*` in the titles stands for any text. Then one heading must fit, and each that fits must keep the rules. */
  is_pattern?: boolean;
  may_be_empty?: boolean;
  /** The least number of list items, table rows or subsections under it. */
  min_items?: number;
  /** Regular expressions, each of which must match somewhere under it. */
  contains?: string[];
  /** Placeholders that must not stand in it. */
  forbid?: Forbidden[];
  /** The sections that must stand under it. */
  headings?: Section[];
}

/** What one file, or each file of a glob, must be. */
export interface Artifact {
  /** Relative to the workspace, with forward slashes. */
  path: string;
  min_count: number;
  fresh: boolean;
  headings: Section[];
  /** Placeholders that must not stand anywhere in the file. */
  forbid: Forbidden[];
  /** Whether every `path:line` in the file must exist. */
  citations?: boolean;
  frontmatter?: JsonSchema;
  schema?: JsonSchema;
}

/** Everything that a step must satisfy. It is both written into the first prompt and validated. */
export interface Contract {
  artifacts: Artifact[];
  /** Globs; a change anywhere else is a finding. Absent: the step may write anywhere. */
  writes?: string[];
  /** Shell commands that must exit 0. */
  checks: string[];
}

/** A figure for a checkpoint's panel: the items under a heading, or without one the number of matching files. */
export interface Metric {
  label: string;
  path: string;
  items_under?: string;
}

/** One way in which a contract is not met. */
export interface Finding {
  /** Empty when the finding is about no one file, as for a check. */
  path: string;
  line: number | null;
  rule: string;
  message: string;
}

/** A finding before it is tied to a file. */
export type Problem = Omit<Finding, "path">;

/** The content hash of each artifact that exists, by path. */
export type Fingerprints = Record<string, string>;

/** Whether the file at `path` is read as Markdown: by its name, or because Markdown's rules are asked of it. */
export function isMarkdown(path: string, rules: { headings: unknown[]; frontmatter?: unknown }): boolean {
  return rules.headings.length > 0 || rules.frontmatter !== undefined || /\.(md|markdown)$/i.test(path);
}

/** `path:line: message [rule]`, leaving out what the finding does not have. */
export function formatFinding({ path, line, rule, message }: Finding): string {
  const place = path === "" ? "" : line === null ? `${path}: ` : `${path}:${line}: `;
  return `${place}${message} [${rule}]`;
}
