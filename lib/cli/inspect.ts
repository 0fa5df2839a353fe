import { basename, posix } from "node:path";
import { isatty } from "node:tty";
import { withMergeability } from "../engine/delivery/update.ts";
import { diffRange } from "../engine/diff.ts";
import { EXIT, UsageError } from "../errors.ts";
import { streamDiff } from "../git/changes.ts";
import { findRepository } from "../git/repository.ts";
import { candidateNamed } from "../run/contest.ts";
import { listRuns } from "../store/catalog.ts";
import { lockFolder } from "../store/folders.ts";
import { JournalReader } from "../store/journal.ts";
import { runningCommands } from "../store/running_commands.ts";
import { lockHolder } from "../system/lock.ts";
import { listSome } from "../text/format.ts";
import { sanitize } from "../text/sanitize.ts";
import { warn } from "../text/warnings.ts";
import { detectTheme } from "../ui/lines/paint.ts";
import { colourDiff, Narrator, renderRuns, renderStatus } from "../ui/plain/summary.ts";
import { archiveLines, renderedExhibits } from "./evidence.ts";
import { complain, jsonLine, outputClosed, print, type RunOptions, writeAndWait } from "./output.ts";
import { Overview, selectedStatus, selectRun } from "./select.ts";

/** `gatehouse status`. */
export async function statusCommand(options: RunOptions): Promise<number> {
  const status = await withMergeability(await selectedStatus(options));
  const theme = detectTheme(options);
  const commands = runningCommands(status.run_dir);
  if (options.json) print([JSON.stringify(status, null, 2)]);
  else print([...renderStatus(status, theme, commands), ...renderedExhibits(status, theme), ...archiveLines(status)]);
  return EXIT.ok;
}

/** `gatehouse runs`. A run that cannot be read is named on standard error, and hides no other. */
export async function runsCommand(options: RunOptions & { all?: boolean }): Promise<number> {
  const gitDir = options.all ? null : (await findRepository(process.cwd())).git_dir;
  const { runs: stored, unreadable } = listRuns(gitDir);
  const overview = new Overview();
  await overview.refresh(stored);
  const runs = overview.listed(stored);
  if (options.json) print([JSON.stringify(runs)]);
  else print(renderRuns(runs, detectTheme(options), options.all === true, isatty(1)));
  for (const { error } of unreadable) complain(error);
  return EXIT.ok;
}

const POLL_MS = 100;

type LogOptions = RunOptions & { follow?: boolean };

/** `gatehouse logs`. */
export async function logsCommand(options: LogOptions): Promise<number> {
  await printJournal(await selectRun(options), options);
  return EXIT.ok;
}

/** Prints a run's journal; with `follow`, for as long as an engine works on the run. */
export async function printJournal(runDir: string, options: LogOptions): Promise<void> {
  const id = basename(runDir);
  const reader = new JournalReader(runDir);
  const narrator = new Narrator(detectTheme(options));
  while (!outputClosed()) {
    // Asked before reading, so that the engine's last events are not missed.
    const atWork = options.follow === true && lockHolder(lockFolder(runDir)) !== null;
    const events = reader.read();
    if (events.length === 0 && !atWork) return;
    print(events.flatMap((event) => options.json ? [jsonLine(event, id)] : narrator.lines(event)));
    await new Promise((resolve) => setTimeout(resolve, events.length === 0 ? POLL_MS : 0));
  }
}

/** A longer line is passed on in pieces. */
const LONGEST_LINE = 1 << 20;
const LISTED_PATHS = 3;

type DiffCommandOptions = RunOptions & { phase?: boolean; since?: boolean; stat?: boolean; agent?: string };

/** `gatehouse diff`. In a pipe, CRLF line endings are kept, so that the patch still applies. */
export async function diffCommand(named: string[], options: DiffCommandOptions): Promise<number> {
  const { phase, since, stat, agent } = options;
  if (phase && since) throw new UsageError("Give --phase or --since, not both.");
  if (agent !== undefined && (phase || since)) throw new UsageError("Give --agent without --phase or --since.");
  const status = await selectedStatus(options);
  const paths = named.map((path) => fromRoot(path, [status.repository.root, status.worktree_path]));
  const { from, to, sourceOnly } = agent !== undefined
    ? { ...candidateNamed(status.candidates, agent), sourceOnly: false }
    : await diffRange(status, phase ? "phase" : since ? "since" : "run");
  const colour = detectTheme(options).colour && !stat;
  const pieces = streamDiff(status.repository, from, to, { stat, paths, sourceOnly: sourceOnly && paths.length === 0 });
  let empty = true;
  for await (const text of wholeLines(pieces)) {
    empty &&= text === "";
    const safe = text.split("\r\n").map(sanitize).join(process.stdout.isTTY ? "\n" : "\r\n");
    await writeAndWait(colour ? colourDiff(safe) : safe);
    if (outputClosed()) break;
  }
  if (empty && named.length > 0) {
    warn(`Nothing has changed at ${listSome(named, LISTED_PATHS)}. diff takes paths; a run is chosen with --run ID.`);
  }
  return EXIT.ok;
}

/** Makes a path relative to the root that it lies in. Typed outside all of `roots`, it is taken to be so already. */
function fromRoot(path: string, roots: string[]): string {
  const inside = roots.map((root) => posix.relative(root, posix.resolve(path))).find((it) => !/^\.\.(\/|$)/.test(it));
  const plain = inside ?? posix.normalize(path);
  if (/^(\/|\.\.(\/|$))/.test(plain)) throw new UsageError(`${path} is outside the repository.`);
  return plain;
}

async function* wholeLines(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const piece of pieces) {
    const end = rest.length > LONGEST_LINE ? piece.length : piece.lastIndexOf("\n") + 1;
    if (end > 0) yield rest + piece.slice(0, end);
    rest = end > 0 ? piece.slice(end) : rest + piece;
  }
  yield rest;
}
