import { EXIT } from "../../errors.ts";
import { sanitize } from "../../text/sanitize.ts";
import { Front } from "../front/front.ts";
import type { FrontOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { selectRun } from "../front/select.ts";
import { steerRun } from "../front/talk.ts";

/** `gatehouse steer`. It returns at once from a run that is at work, and goes on with a halted one as `resume` does. */
export async function steerCommand(words: string[], options: FrontOptions & { step?: string }): Promise<number> {
  const { step, config } = options;
  const front = new Front(options);
  const { told, resumed } = await steerRun(await selectRun(options), words.join(" "), {
    step,
    config,
    listener: front.listener,
  });
  if (resumed) return await front.follow(resumed);
  if (!options.json) {
    print([sanitize(`Sent to step ${told.join(", ")}. Its turn ends, and the next one begins with your text.`)]);
  }
  return EXIT.ok;
}
