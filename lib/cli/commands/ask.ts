import type { Listener } from "../../engine/run.ts";
import { EXIT } from "../../errors.ts";
import { warn } from "../../text/warnings.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { selectRun } from "../front/select.ts";
import { interruptibly } from "../front/signals.ts";
import { askRun } from "../front/talk.ts";

/** `gatehouse ask`. Only the answer goes to standard output. */
export async function askCommand(words: string[], options: RunOptions & { step?: string }): Promise<number> {
  const { step, config } = options;
  const runDir = await selectRun(options);
  const listener: Listener = (event) => {
    if (event.type === "notice" && event.level === "warning") warn(event.message);
  };
  print([await interruptibly((signal) => askRun(runDir, words.join(" "), { step, config, listener }, signal))]);
  return EXIT.ok;
}
