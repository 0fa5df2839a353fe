import { observerOf } from "../../store/status_file.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { renderOutcome } from "../../ui/plain/summary.ts";
import { showRun } from "../../ui/screen.ts";
import { archiveLines } from "./evidence.ts";
import { openHandle } from "./handle.ts";
import type { GlobalOptions } from "./options.ts";
import { exitCodeOf, print } from "./output.ts";

/** Shows a run on the full screen until the person leaves, then prints where it stands. Gives the exit code. */
export async function watch(runDir: string, options: GlobalOptions, leaveWhenFinished = true): Promise<number> {
  const theme = detectTheme(options);
  const handle = openHandle(runDir, await observerOf([runDir]), options);
  await showRun(handle, { ascii: theme.ascii, leaveWhenFinished });
  const state = handle.state();
  print([...renderOutcome(state, theme), ...archiveLines(state)]);
  return exitCodeOf(state);
}
