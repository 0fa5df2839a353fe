import { EXIT, UsageError } from "../../errors.ts";
import type { Choice, Decision } from "../../run/panel.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import { observeStatus } from "../../store/state_file.ts";
import { warn } from "../../text/warnings.ts";
import { unsentWarning } from "../../ui/status/unsent.ts";
import { countUnsent } from "../front/comments.ts";
import { Front } from "../front/front.ts";
import type { FrontOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun, selectRun } from "../front/select.ts";

/** The options of the five decisions. */
export interface DecideOptions extends FrontOptions {
  checkpoint?: string;
  merge?: boolean;
  step?: string;
  yes?: boolean;
}

/** `gatehouse approve`, `modify`, `skip`, `abort` and `reject`. */
export async function decideCommand(choice: Choice, words: string[], options: DecideOptions): Promise<number> {
  refuseInsideRun();
  const state = observeStatus(await selectRun(options));
  const { waiting, run_id, repository } = state;
  checkPresentation(state, options.checkpoint);
  const front = new Front(options);

  const merges = choice === "approve" && waiting?.delivery === true;
  if (merges && !options.merge && (!front.canAsk || options.yes)) {
    throw new UsageError(
      `Run ${run_id} is at Delivery. To merge it into ${repository.branch}: gatehouse approve --merge`,
    );
  }
  const discards = (choice === "abort" && state.status !== "running" && !isFinished(state)) ||
    (choice === "reject" && waiting?.delivery === true);
  const unsent = waiting && (choice === "approve" || choice === "skip") ? countUnsent(state) : 0;
  if (unsent > 0) warn(`${unsentWarning(unsent)} Modify would send ${unsent === 1 ? "it" : "them"}.`);
  if (front.canAsk && ((merges && !options.merge) || ((discards || unsent > 0) && !options.yes))) {
    const question = merges
      ? `Merge run ${run_id} into ${repository.branch}?`
      : discards
      ? `Discard run ${run_id} and its work?`
      : "Approve all the same?";
    if (!await (await import("../../ui/plain/ask.ts")).confirm(question)) {
      print(["Nothing was decided."]);
      return waiting ? EXIT.waiting : EXIT.ok;
    }
  }
  const decision: Decision = choice === "modify"
    ? { choice, feedback: words.join(" "), step: options.step }
    : { choice };
  return await front.follow(await front.decide(state.run_dir, decision, waiting?.presentation ?? null));
}

/** A decision is meant for what was on show when the command was given, and never for what came after. */
function checkPresentation({ waiting, run_id, status }: RunStatus, checkpoint: string | undefined): void {
  if (checkpoint !== undefined && !/^[1-9]\d*$/.test(checkpoint)) {
    throw new UsageError(`--checkpoint takes a checkpoint's number, not "${checkpoint}".`);
  }
  if (checkpoint !== undefined && waiting?.checkpoint !== Number(checkpoint)) {
    const standing = waiting ? `it waits at checkpoint ${waiting.checkpoint}` : `its status is ${status}`;
    throw new UsageError(`Run ${run_id} is not waiting at checkpoint ${checkpoint}: ${standing}.`);
  }
  const shown = Date.parse(waiting?.presented_at ?? "");
  if (shown > Date.now() - process.uptime() * 1000 + 1 && shown <= Date.now()) {
    throw new UsageError(
      `Run ${run_id} reached checkpoint ${waiting?.checkpoint} only after this command began. Look at it with: ` +
        "gatehouse status",
    );
  }
}
