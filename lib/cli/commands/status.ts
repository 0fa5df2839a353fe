import { EXIT } from "../../errors.ts";
import type { State } from "../../store/state.ts";
import { observeState } from "../../store/state_file.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import type { RunOptions } from "../front/options.ts";
import { selectRun } from "../front/select.ts";

/** `gatehouse status`. */
export async function statusCommand(options: RunOptions): Promise<number> {
  const state = observeState(selectRun(options));
  // The console is ready much sooner than `process.stdout`.
  console.log("%s", options.json ? JSON.stringify(state, null, 2) : await describe(state, options));
  return EXIT.ok;
}

async function describe(state: State, options: RunOptions): Promise<string> {
  const theme = detectTheme(options);
  const [{ renderStatus }, { archiveLines, disputeLines }] = [
    await import("../../ui/plain/summary.ts"),
    await import("../front/evidence.ts"),
  ];
  return [...renderStatus(state, theme), ...await disputeLines(state, theme), ...await archiveLines(state)].join("\n");
}
