import { EXIT, UsageError } from "../../errors.ts";
import { deliveryQuestion, type DeliveryWishes } from "../../run/delivery.ts";
import type { Decision } from "../../run/panel.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import { warn } from "../../text/warnings.ts";
import { approvalWords } from "../../ui/status/delivery.ts";
import { unsentWarning } from "../../ui/status/unsent.ts";
import { countUnsent } from "../front/comments.ts";
import { Front } from "../front/front.ts";
import type { FrontOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun, selectedStatus } from "../front/select.ts";
import { readWishes } from "../front/wishes.ts";

/** The options of the decisions. */
export interface DecideOptions extends FrontOptions, DeliveryWishes {
  checkpoint?: string;
  step?: string;
  yes?: boolean;
}

/** `gatehouse approve`, `modify`, `pick`, `skip`, `abort` and `reject`. */
export async function decideCommand(
  choice: Decision["choice"],
  words: string[],
  options: DecideOptions,
): Promise<number> {
  refuseInsideRun();
  const state = await selectedStatus(options);
  const { waiting, run_id, repository } = state;
  checkPresentation(state, options.checkpoint);
  const front = new Front(options);

  const delivery = choice === "approve" ? readWishes(options, state) : undefined;
  const isSpelledOut = options.merge || options.branch !== undefined || options.push !== undefined;
  const mustConfirm = choice === "approve" && waiting?.delivery === true && !isSpelledOut;
  if (mustConfirm && (!front.canAsk || options.yes)) {
    const what = waiting.commit?.branch ? "commit it to a new branch" : `merge it into ${repository.branch}`;
    throw new UsageError(`Run ${run_id} is at Delivery. To ${what}: gatehouse ${approvalWords(waiting)}`);
  }
  const discards = (choice === "abort" && state.status !== "running" && !isFinished(state)) ||
    (choice === "reject" && waiting?.delivery === true);
  const unsent = waiting && (choice === "approve" || choice === "skip") ? countUnsent(state) : 0;
  if (unsent > 0) warn(`${unsentWarning(unsent)} Modify would send ${unsent === 1 ? "it" : "them"}.`);
  if (front.canAsk && (mustConfirm || ((discards || unsent > 0) && !options.yes))) {
    const question = mustConfirm
      ? deliveryQuestion(`run ${run_id}`, waiting.commit, repository.branch)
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
    : choice === "pick"
    ? { choice, agent: words[0] }
    : { choice, delivery };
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
