import { setTimeout as sleep } from "node:timers/promises";
import { withLock } from "../engine/lifecycle/lock.ts";
import { readAnswer } from "../engine/turns/questions.ts";
import { EXIT, UsageError } from "../errors.ts";
import { hasEngine } from "../run/status.ts";
import { post, waitingAnswers } from "../store/inbox.ts";
import { observeStatus, readState } from "../store/run_files.ts";
import { oneLine } from "../text/sanitize.ts";
import { print, refuseInsideRun, type RunOptions } from "./output.ts";
import { selectRun } from "./select.ts";

/** How long an engine is given to take an answer, so that the next status has it. A later one is not lost. */
const PATIENCE_MS = 2000;

/** `gatehouse answer ID OPTION|TEXT`. It never advances the run. */
export async function answerCommand([id, ...words]: string[], options: RunOptions): Promise<number> {
  refuseInsideRun();
  const runDir = await selectRun(options);
  const before = readState(runDir).state.questions.find((it) => String(it.id) === id);
  const text = await answerRun(runDir, id, words.join(" "));
  const status = observeStatus(runDir);
  const outcome = text === before?.in_force
    ? "The work follows that already."
    : status.waiting
    ? "To send it: gatehouse modify"
    : hasEngine(status)
    ? "The steps that relied on the assumption are told."
    : "It takes effect with: gatehouse resume";
  print([`Question ${id} is answered: ${oneLine(text)}`, outcome]);
  return EXIT.ok;
}

/** Answers a question of a run, with an option's number or in words, and gives the answer's text. */
export async function answerRun(runDir: string, id: string, said: string | { text: string }): Promise<string> {
  refuseInsideRun();
  const answer = readAnswer(readState(runDir).state, id, said);
  post(runDir, answer);
  const deadline = performance.now() + PATIENCE_MS;
  while (waitingAnswers(runDir).length > 0 && performance.now() < deadline) {
    if (hasEngine(observeStatus(runDir))) await sleep(20);
    else {
      // Whoever takes the lock takes the answers. If another process has it, the next one will.
      await withLock(runDir, { advancing: false }, (run) => run.close()).catch((error: unknown) => {
        if (!(error instanceof UsageError)) throw error;
      });
      break;
    }
  }
  return answer.text;
}
