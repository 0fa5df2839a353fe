import { observerOf } from "../../store/status_file.ts";
import { canUseFullScreen } from "../../ui/lines/theme.ts";
import type { RunOptions } from "../front/options.ts";
import { selectRun } from "../front/select.ts";

/** `gatehouse attach`: the full screen, or else the journal as it grows and then the checkpoint. */
export async function attachCommand(options: RunOptions): Promise<number> {
  if (!options.plain && !options.json && canUseFullScreen()) {
    const [runDir, { watch }] = await Promise.all([selectRun(options), import("../front/watch.ts")]);
    return await watch(runDir, options, false);
  }
  const runDir = await selectRun(options);
  const observe = await observerOf([runDir]);
  await (await import("./logs.ts")).printJournal(runDir, { ...options, follow: true });
  return await new (await import("../front/front.ts")).Front(options).show(observe(runDir));
}
