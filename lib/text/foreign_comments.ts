// Reads what others have said of a change: a forge's comments as JSON, or the output of a compiler, a linter or a CI job.

import { createScanner } from "jsonc-parser";
import { isRecord, valueAt } from "./data.ts";

/** Something that was said, and the place that it names. The place may not exist. */
export interface ForeignComment {
  text: string;
  path?: string;
  first?: number;
  last?: number;
  /** The commit in which the lines are counted. */
  commit?: string;
  /** The lines mean nothing in any other commit. */
  isOutdated?: boolean;
}

/** A log may start with a bracket too, as in "[INFO]" or "[12:00:01]". */
const JSON_START = /^\s*(\[\s*)*(\{\s*["}]|\[\s*\]|\[\s*")/;

/** Whether `text` is meant as JSON. */
export function looksLikeJson(text: string): boolean {
  return JSON_START.test(text);
}

/** The open comments in GitHub's or GitLab's JSON, which may be several pages. Null if it is something else. */
export function forgeComments(text: string): ForeignComment[] | null {
  try {
    return commentsIn(valuesIn(text));
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

/** The CLIs print one page, or one comment, straight after the other. */
function valuesIn(text: string): unknown[] {
  const [scanner, end] = [createScanner(text, true), text.trimEnd().length];
  const values: unknown[] = [];
  for (let depth = 0, start = 0; scanner.scan(), scanner.getTokenOffset() < end;) {
    const token = text[scanner.getTokenOffset()];
    depth += "[{".includes(token) ? 1 : "]}".includes(token) ? -1 : 0;
    if (depth > 0 && scanner.getPosition() < end) continue;
    values.push(JSON.parse(text.slice(start, start = scanner.getPosition())));
  }
  return values;
}

/** The keys under which a pull request, a merge request or a discussion has its comments. */
const LISTS = ["comments", "reviews", "notes", "Notes", "Discussions"];

function commentsIn(value: unknown): ForeignComment[] {
  if (Array.isArray(value)) return value.flatMap(commentsIn);
  if (!isRecord(value)) throw new SyntaxError("not a comment");
  const lists = LISTS.map((key) => value[key]).filter(Array.isArray);
  if (lists.length > 0) return commentsIn(lists);
  if (typeof value.body !== "string") throw new SyntaxError("not a comment");
  const text = value.body.replaceAll("\r\n", "\n").trim();
  if (text === "" || value.system === true || value.resolved === true || value.isMinimized === true) return [];
  return [{ text, ...isRecord(value.position) ? gitLabPlace(value.position) : gitHubPlace(value) }];
}

type Place = Omit<ForeignComment, "text">;

/** `line` is null once later commits have changed the lines. On the LEFT side it counts in the old file. */
function gitHubPlace(comment: Record<string, unknown>): Place {
  const path = stringOf(comment.path);
  if (comment.side === "LEFT" || comment.subject_type === "file") return { path };
  const isOutdated = lineOf(comment.line) === undefined;
  const field = (name: string): unknown => comment[isOutdated ? `original_${name}` : name];
  const last = lineOf(field("line"));
  const first = comment.start_side === "LEFT" ? last : lineOf(field("start_line")) ?? last;
  return { path, first, last, commit: stringOf(field("commit_id")), isOutdated };
}

/** A removed line has no `new_line`. */
function gitLabPlace(position: Record<string, unknown>): Place {
  const last = lineOf(position.new_line);
  const [start, end] = ["start", "end"].map((side) => lineOf(valueAt(position, ["line_range", side, "new_line"])));
  const path = stringOf(position.new_path) ?? stringOf(position.old_path);
  return { path, first: end === last ? start ?? last : last, last, commit: stringOf(position.head_sha) };
}

function stringOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

function lineOf(value: unknown): number | undefined {
  return Number.isInteger(value) && Number(value) > 0 ? Number(value) : undefined;
}

/** What `gh run view --log` puts before each line: the job, the step and the time. */
const LOG_PREFIX = /^([^\t]*\t[^\t]*\t)?\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z /;
/** `PATH:LINE: TEXT`, also with a range or a column, and `PATH(LINE,COLUMN): TEXT`. */
const LOCATED = /^\s*([^\s:][^:]{0,1000}?)(?::(\d+)(?:-(\d+))?(?::\d+)?|\((\d+),\d+\)):\s*(\S.*)$/;

/** Each line of a log without its time, and the comment that it is if it names a place. */
export function logLines(text: string): { line: string; comment?: ForeignComment }[] {
  return text.split(/\r?\n/).map((line) => line.replace(LOG_PREFIX, "")).map((line) => {
    const [, path, start, end, only, said] = LOCATED.exec(line) ?? [];
    const first = Number(start ?? only);
    return path === undefined ? { line } : { line, comment: { text: said, path, first, last: Number(end ?? first) } };
  });
}
