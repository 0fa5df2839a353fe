import { existsSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { diffRange } from "../../engine/diff.ts";
import { EXIT, UsageError } from "../../errors.ts";
import { changesBetween } from "../../git/changes.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import type { LineRange } from "../../store/review/anchor.ts";
import { formatPlace, pending, type Target, wholeFile } from "../../store/review/comment.ts";
import { bareLines } from "../../store/review/comments.ts";
import { count } from "../../text/format.ts";
import { sanitize } from "../../text/sanitize.ts";
import { commentsOf } from "../front/comments.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun, selectedStatus } from "../front/select.ts";

const PLACE = /^([^]+):(\d+)(?:-(\d+))?$/;

/** `gatehouse comment PATH[:LINE[-LINE]] TEXT`. */
export async function commentCommand([place, ...words]: string[], options: RunOptions): Promise<number> {
  refuseInsideRun();
  const status = await selectedStatus(options);
  if (isFinished(status)) throw new UsageError(`Run ${status.run_id} has ended: it was ${status.status}.`);
  if (!PLACE.test(place) && words.length > 1 && /^\d+(-\d+)?$/.test(words[0])) {
    throw new UsageError(
      `For a line, write ${place}:${words[0]}. For a text that starts with a number, put it in quotes.`,
    );
  }
  const target = await targetOf(place, status);
  const comments = commentsOf(() => status);
  const id = comments.add(target, words.join(" ").trim());
  const unsent = pending(comments.list()).length;
  print([
    sanitize(
      `Comment ${id} is on ${formatPlace(target)}. To send ${unsent === 1 ? "it" : `all ${unsent}`}: gatehouse modify`,
    ),
  ]);
  return EXIT.ok;
}

async function targetOf(place: string, status: RunStatus): Promise<Target> {
  const [, named = place, first, last = first] = PLACE.exec(place) ?? [];
  const path = pathInRun(named, status);
  const text = readWorkspaceText(status.worktree_path, path);
  if (typeof text !== "string") {
    // A file that was deleted, or is not text, has no lines, but can be commented on as a whole.
    const { from, to } = await diffRange(status, "run");
    const isChanged = (await changesBetween(status.repository, from, to)).some((change) => change.path === path);
    if (isChanged && first === undefined) return wholeFile(path);
    const hint = isChanged
      ? `To comment on the whole file, give only ${path}.`
      : "Give PATH, PATH:LINE or PATH:LINE-LINE.";
    throw new UsageError(`${path} in the run's worktree: ${text.message}. ${hint}`);
  }
  if (first === undefined) return wholeFile(path);
  const lines = bareLines(text);
  const range: LineRange = { first: Number(first), last: Number(last) };
  if (range.first < 1) throw new UsageError(`${place}: lines are counted from 1.`);
  if (range.last < range.first) throw new UsageError(`${place}: the range ends before it starts.`);
  if (range.last > lines.length) throw new UsageError(`${place}: ${path} has only ${count(lines.length, "line")}.`);
  return { ...wholeFile(path), range, quote: lines.slice(range.first - 1, range.last) };
}

/** A path as the diff names it. It may also be given from a folder of the worktree or of the person's checkout. */
function pathInRun(named: string, { worktree_path, repository }: RunStatus): string {
  const fromHere = [worktree_path, repository.root].map((root) => relative(root, named));
  const candidates = [...fromHere, posix.normalize(named)].filter((it) => !/^(\.\.|\.git|)(\/|$)/.test(it));
  const path = candidates.find((it) => existsSync(join(worktree_path, it))) ?? candidates.at(-1);
  if (path === undefined) {
    throw new UsageError(`${named} is not one of the run's files. Give its path as the diff shows it.`);
  }
  return path;
}
