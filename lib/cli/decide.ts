import { update } from "../engine/delivery/update.ts";
import type { Listener } from "../engine/run.ts";
import { EXIT, UsageError } from "../errors.ts";
import { pendingAnswers } from "../run/brief.ts";
import {
  acceptingRisks,
  type DeliveryOptions,
  deliveryQuestion,
  namesDestination,
  RISK_KINDS,
} from "../run/delivery.ts";
import type { Decision } from "../run/panel.ts";
import { isFinished, type RunStatus } from "../run/status.ts";
import { sanitize } from "../text/sanitize.ts";
import { warn } from "../text/warnings.ts";
import { confirm } from "../ui/plain/ask.ts";
import { approvalWords, unsentWarning } from "../ui/status/choices.ts";
import { countUnsent } from "./comments.ts";
import { askRun, steerRun } from "./handle.ts";
import { interruptibly, type PresenterOptions, print, refuseInsideRun, type RunOptions } from "./output.ts";
import { Presenter } from "./presenter.ts";
import { selectedStatus, selectRun } from "./select.ts";

/** The options of the decisions. */
interface DecideOptions extends PresenterOptions, DeliveryOptions {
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
  const presenter = new Presenter(options);

  const delivery = choice === "approve" ? readWishes(options, state) : undefined;
  const isSpelledOut = namesDestination(options);
  const mustConfirm = choice === "approve" && waiting?.delivery === true && !isSpelledOut;
  if (mustConfirm && (!presenter.canAsk || options.yes)) {
    const what = waiting.commit?.no_commit
      ? "approve it"
      : waiting.commit?.branch
      ? "commit it to a new branch"
      : `merge it into ${repository.branch}`;
    throw new UsageError(`Run ${run_id} is at Delivery. To ${what}: gatehouse ${approvalWords(waiting)}`);
  }
  const discards = (choice === "abort" && state.status !== "running" && !isFinished(state)) ||
    (choice === "reject" && waiting?.delivery === true);
  const passesOver = waiting && (choice === "approve" || choice === "skip");
  const [comments, answers] = passesOver ? [countUnsent(state), pendingAnswers(state)] : [0, 0];
  const unsent = comments + answers;
  if (unsent > 0) warn(`${unsentWarning(comments, answers)} Modify would send ${unsent === 1 ? "it" : "them"}.`);
  if (presenter.canAsk && (mustConfirm || ((discards || unsent > 0) && !options.yes))) {
    const question = mustConfirm
      ? deliveryQuestion(`run ${run_id}`, waiting, repository.branch)
      : discards
      ? `Discard run ${run_id} and its work?`
      : "Approve all the same?";
    if (!await confirm(question)) {
      print(["Nothing was decided."]);
      return waiting ? EXIT.waiting : EXIT.ok;
    }
  }
  const decision: Decision = choice === "modify"
    ? { choice, feedback: words.join(" "), step: options.step }
    : choice === "pick"
    ? { choice, agent: words[0] }
    : { choice, delivery: mustConfirm ? acceptingRisks(waiting, delivery) : delivery };
  return await presenter.follow(await presenter.decide(state.run_dir, decision, waiting?.presentation ?? null));
}

/** Refuses unless the run is at the checkpoint named, and was already there when this command started. */
function checkPresentation({ waiting, run_id, status }: RunStatus, checkpoint: string | undefined): void {
  if (checkpoint !== undefined && !/^[1-9]\d*$/.test(checkpoint)) {
    throw new UsageError(`--checkpoint takes a checkpoint's number, not "${checkpoint}".`);
  }
  if (checkpoint !== undefined && waiting?.checkpoint !== Number(checkpoint)) {
    const actual = waiting ? `it waits at checkpoint ${waiting.checkpoint}` : `its status is ${status}`;
    throw new UsageError(`Run ${run_id} is not waiting at checkpoint ${checkpoint}: ${actual}.`);
  }
  const shown = Date.parse(waiting?.presented_at ?? "");
  if (shown > Date.now() - process.uptime() * 1000 + 1 && shown <= Date.now()) {
    throw new UsageError(
      `Run ${run_id} reached checkpoint ${waiting?.checkpoint} only after this command began. Look at it with: ` +
        "gatehouse status",
    );
  }
}

/** What the options of `approve` say about Delivery; undefined if nothing. Throws `UsageError` if they cannot hold. */
function readWishes(options: DeliveryOptions, { waiting, run_id }: RunStatus): DeliveryOptions | undefined {
  const { merge, branch, push, message, whenGreen, withTests, commits, accept } = options;
  const unknown = accept?.find((kind) => !RISK_KINDS.includes(kind));
  if (unknown !== undefined) throw new UsageError(`--accept takes ${RISK_KINDS.join(" or ")}, not "${unknown}".`);
  const toBranch = branch !== undefined || (push !== undefined && !merge);
  if (merge && toBranch) throw new UsageError("Give --merge or --branch, not both.");
  // Commander sets `commit` unless --no-commit is given.
  const commit = options.commit === false ? false : undefined;
  if (commit === false && (merge || toBranch || message !== undefined || whenGreen || withTests || commits || accept)) {
    throw new UsageError("--no-commit makes no commit, so it takes none of the options that say how to make one.");
  }
  if (whenGreen && (toBranch || (!merge && waiting?.commit?.branch))) {
    throw new UsageError("--when-green goes with --merge. A new branch is never merged with one that has moved.");
  }
  // Scripts pass --merge at every checkpoint. Any other option would be lost there without a word.
  const isSpecific = toBranch || push !== undefined || commit === false || message !== undefined || whenGreen ||
    withTests !== undefined || commits || accept !== undefined;
  if (isSpecific && waiting && !waiting.delivery) {
    throw new UsageError(
      `Run ${run_id} waits at checkpoint ${waiting.checkpoint}, and those options are for Delivery. Approve without them.`,
    );
  }
  return merge || isSpecific
    ? { merge, commit, branch, push, message, whenGreen, withTests, commits, accept }
    : undefined;
}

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

/** `gatehouse steer`. It returns at once from a run that is at work, and goes on with a halted one as `resume` does. */
export async function steerCommand(words: string[], options: PresenterOptions & { step?: string }): Promise<number> {
  const { step, config } = options;
  const presenter = new Presenter(options);
  const { told, resumed } = await steerRun(await selectRun(options), words.join(" "), {
    step,
    config,
    listener: presenter.listener,
  });
  if (resumed) return await presenter.follow(resumed);
  if (!options.json) {
    print([sanitize(`Sent to step ${told.join(", ")}. Its turn ends, and the next one begins with your text.`)]);
  }
  return EXIT.ok;
}

/** `gatehouse update`. */
export async function updateCommand(options: PresenterOptions): Promise<number> {
  refuseInsideRun();
  const presenter = new Presenter(options);
  return await presenter.follow(
    await presenter.claim(await selectRun(options), true, async (run) => {
      if (!await update(run)) run.log("info", `The run already has all of ${run.state.repository.branch}.`);
    }),
  );
}
