import { existsSync } from "node:fs";
import { posix } from "node:path";
import { readWorkspaceText } from "../contracts/workspace_file.ts";
import { UsageError } from "../errors.ts";
import { maskKeys } from "../evidence/flags/secrets.ts";
import { fileAt } from "../git/commits.ts";
import { isFinished, type RunStatus } from "../run/status.ts";
import { formatPlace, type Target, wholeFile } from "../store/comment.ts";
import { bareLines, type Comments, LONGEST_COMMENT } from "../store/comments.ts";
import { type ForeignComment, forgeComments, logLines, looksLikeJson } from "../text/foreign_comments.ts";
import { count } from "../text/format.ts";
import { sanitize } from "../text/sanitize.ts";
import { readInput } from "./input.ts";

/** Further lines of a log stay in the comment on the whole change. */
const MOST_FROM_LOG = 100;
/** A failing job's log says why at its end. */
const LONGEST_LOG = 16_000;

/** A comment that is ready to be stored. `seen` is the file's text in which its lines are counted. */
interface Placed {
  target: Target;
  text: string;
  seen?: string;
}

/** Adds the comments in `file` that the run does not have yet, and says how many those were. */
export async function importComments(file: string, status: RunStatus, comments: Comments): Promise<string> {
  if (isFinished(status)) {
    const branch = status.delivery.branch ?? (status.repository.review ? status.repository.branch : "BRANCH");
    throw new UsageError(`Run ${status.run_id} has ended. First start another round with: gatehouse review ${branch}`);
  }
  if (!existsSync(status.worktree_path)) {
    throw new UsageError(`Run ${status.run_id} has no files to comment on yet. Import them once it waits.`);
  }
  const text = await readInput(file, "--import", 64);
  const refuse = (why: string): never => {
    throw new UsageError(
      `--import: ${file === "-" ? "standard input" : file} ${why}. Give GitHub's or GitLab's comments as JSON, ` +
        "PATH:LINE: TEXT lines, or a log.",
    );
  };
  if (sanitize(text).trim() === "") refuse("is empty");
  if (text.includes("\0")) refuse("is not text");
  const found = looksLikeJson(text)
    ? await fromForge(forgeComments(text) ?? refuse("is in no known format"), status)
    : await fromLog(sanitize(text), status);
  const keyOf = ({ path, quote }: Target, text: string): string => JSON.stringify([path, quote, text]);
  const known = new Set(comments.list().map((comment) => keyOf(comment, comment.text)));
  let added = 0;
  for (const { target, text, seen } of found) {
    const clean = (await maskKeys(sanitize(text))).trim().slice(0, LONGEST_COMMENT).toWellFormed();
    if (clean === "" || known.has(keyOf(target, clean))) continue;
    comments.add(target, clean, seen);
    added++;
  }
  const others = added < found.length ? `; the run has ${found.length - added} already` : "";
  return `Imported ${count(added, "comment")}${others}.${
    added > 0 ? " To send the pending ones: gatehouse modify" : ""
  }`;
}

/** A comment whose lines cannot be found is on its file, or on the whole change, and says where it was. */
async function fromForge(said: ForeignComment[], status: RunStatus): Promise<Placed[]> {
  const found: Placed[] = [];
  for (const comment of said) {
    const { path = null, first, last, text } = comment;
    const isThere = path !== null && textAt(path, status) !== null;
    const range = first && last ? { first, last } : null;
    const was = path !== null && (range || !isThere)
      ? `(It was at ${formatPlace({ path, range, removed: null })}.) `
      : "";
    found.push(await atLines(comment, status) ?? { target: wholeFile(isThere ? path : null), text: was + text });
  }
  return found;
}

async function fromLog(text: string, status: RunStatus): Promise<Placed[]> {
  const found = new Map<string, Placed>();
  const rest: string[] = [];
  for (const { line, comment } of logLines(text)) {
    const placed = comment && found.size < MOST_FROM_LOG &&
      await atLines({ ...comment, path: ownPath(comment.path ?? "", status) }, status);
    if (placed) found.set(line, placed);
    else rest.push(line);
  }
  const whole = rest.join("\n").trim();
  const end = whole.length > LONGEST_LOG
    ? `(The end of a longer log.)\n${whole.slice(-LONGEST_LOG).replace(/^.*\n/, "")}`
    : whole;
  return [...found.values(), ...end === "" ? [] : [{ target: wholeFile(null), text: end }]];
}

/** A CI job names files from its own folder, so an absolute path is known by its end. */
function ownPath(named: string, status: RunStatus): string | undefined {
  const parts = posix.normalize(named).split("/");
  const ends = named.startsWith("/") ? parts.map((_, index) => parts.slice(index + 1).join("/")) : [parts.join("/")];
  return ends.find((path) => !/(^|\/)(node_modules|site-packages)\//.test(named) && textAt(path, status) !== null);
}

async function atLines(
  { path, first, last, commit, isOutdated, text }: ForeignComment,
  status: RunStatus,
): Promise<Placed | null> {
  const now = path === undefined ? null : textAt(path, status);
  if (path === undefined || now === null || !first || !last || last < first) return null;
  const then = commit && /^[0-9a-f]{40,64}$/.test(commit) ? await fileAt(status.repository, commit, path) : null;
  const seen = then ?? (isOutdated ? "" : now);
  const lines = bareLines(seen);
  if (last > lines.length) return null;
  return { target: { ...wholeFile(path), range: { first, last }, quote: lines.slice(first - 1, last) }, text, seen };
}

/** The text of one of the run's files; null for any other path. */
function textAt(path: string, { worktree_path }: RunStatus): string | null {
  const isInside = path === posix.normalize(path) && !/^(\.\.|\.git|)(\/|$)/.test(path);
  const text = isInside ? readWorkspaceText(worktree_path, path) : null;
  return typeof text === "string" ? text : null;
}
