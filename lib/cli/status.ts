import { EXIT } from "../errors.ts";
import { observeState } from "../store/state_file.ts";
import { detectTheme } from "../ui/theme.ts";
import type { RunOptions } from "./options.ts";
import { disputedLines, print } from "./output.ts";
import { selectRun } from "./select.ts";

/** `gatehouse status`. */
export async function statusCommand(options: RunOptions): Promise<number> {
  const state = observeState(selectRun(options));
  if (options.json) {
    print([JSON.stringify(state, null, 2)]);
  } else {
    const theme = detectTheme(options);
    print((await import("../ui/summary.ts")).renderStatus(state, theme));
    print(await disputedLines(state, theme));
  }
  return EXIT.ok;
}
