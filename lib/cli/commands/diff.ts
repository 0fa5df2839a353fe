import { posix } from "node:path";
import { diffRange } from "../../engine/diff.ts";
import { EXIT, UsageError } from "../../errors.ts";
import { streamDiff } from "../../git/changes.ts";
import { candidateNamed } from "../../run/contest.ts";
import { listSome } from "../../text/format.ts";
import { sanitize } from "../../text/sanitize.ts";
import { warn } from "../../text/warnings.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { colourDiff } from "../../ui/plain/colour_diff.ts";
import type { RunOptions } from "../front/options.ts";
import { outputClosed, writeAndWait } from "../front/output.ts";
import { selectedStatus } from "../front/select.ts";

/** A longer line is passed on in pieces. */
const LONGEST_LINE = 1 << 20;
const LISTED_PATHS = 3;

type DiffOptions = RunOptions & { phase?: boolean; since?: boolean; stat?: boolean; agent?: string };

/** `gatehouse diff`. Carriage returns are kept off a terminal only, so that the output of a CRLF file still applies. */
export async function diffCommand(named: string[], options: DiffOptions): Promise<number> {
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

/** A path as typed in the person's checkout or the run's worktree. Elsewhere it starts from their root. */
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
