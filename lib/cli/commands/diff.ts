import { diffOf } from "../../engine/diff.ts";
import { EXIT, UsageError } from "../../errors.ts";
import { observeState } from "../../store/state_file.ts";
import { sanitize } from "../../text/sanitize.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { colourDiff } from "../../ui/plain/colour_diff.ts";
import type { RunOptions } from "../front/options.ts";
import { write } from "../front/output.ts";
import { selectRun } from "../front/select.ts";

/** `gatehouse diff`. Carriage returns are kept off a terminal only, so that the output of a CRLF file still applies. */
export function diffCommand(options: RunOptions & { phase?: boolean; since?: boolean; stat?: boolean }): number {
  if (options.phase && options.since) throw new UsageError("Give --phase or --since, not both.");
  const scope = options.phase ? "phase" : options.since ? "since" : "run";
  const text = diffOf(observeState(selectRun(options)), scope, options.stat);
  const safe = text.split("\r\n").map(sanitize).join(process.stdout.isTTY ? "\n" : "\r\n");
  write(detectTheme(options).colour && !options.stat ? colourDiff(safe) : safe);
  return EXIT.ok;
}
