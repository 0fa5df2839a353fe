import { reword } from "../engine/delivery/options.ts";
import { withMergeability } from "../engine/delivery/update.ts";
import { advance } from "../engine/lifecycle/advance.ts";
import { decide } from "../engine/lifecycle/decide.ts";
import { stopRun, withLock } from "../engine/lifecycle/lock.ts";
import type { Listener, Run } from "../engine/run.ts";
import { EXIT, UsageError } from "../errors.ts";
import { pendingAnswers } from "../run/brief.ts";
import type { Decision } from "../run/panel.ts";
import { hasEngine, type RunStatus } from "../run/status.ts";
import { observeStatus } from "../store/run_files.ts";
import { canUseFullScreen, detectTheme, isInteractive, type Theme } from "../ui/lines/paint.ts";
import { askDecision } from "../ui/plain/ask.ts";
import { Narrator, renderOutcome, renderReview } from "../ui/plain/summary.ts";
import type { PageOptions } from "../ui/run/page.ts";
import { discards, editMessage, wasJustRefused } from "../ui/status/choices.ts";
import { countUnsent, withComments } from "./comments.ts";
import { archiveLines, renderedExhibits } from "./evidence.ts";
import { detach, openHandle } from "./handle.ts";
import {
  complain,
  exitCodeOf,
  type GlobalOptions,
  jsonLine,
  type PresenterOptions,
  print,
  withSignalHandlers,
} from "./output.ts";

/** How a person or a script follows a run that a command advances: full screen, lines, JSON, or not at all. */
export class Presenter {
  readonly theme: Theme;
  readonly fullScreen: boolean;
  /** A person is there to answer a question on a line. */
  readonly canAsk: boolean;
  readonly listener: Listener | undefined;

  constructor(private readonly options: PresenterOptions) {
    const { plain, json, detach } = options;
    this.theme = detectTheme(options);
    this.fullScreen = !plain && !json && !detach && canUseFullScreen();
    this.canAsk = !json && isInteractive();
    const narrator = new Narrator(this.theme);
    this.listener = this.fullScreen
      ? undefined
      : (event, runId) => print(json ? [jsonLine(event, runId)] : narrator.lines(event));
  }

  /** Claims a run, and makes a change that may set it running. */
  claim(runDir: string, advancing: boolean, change: (run: Run) => unknown): Promise<Run> {
    return withLock(runDir, { advancing, listener: this.listener, config: this.options.config }, change);
  }

  /** Records a decision. A run that is aborted in the queue is stopped first. */
  async decide(runDir: string, decision: Decision, presentation: number | null): Promise<Run> {
    if (decision.choice === "abort" && observeStatus(runDir).status === "queued") await stopRun(runDir);
    return await this.claim(
      runDir,
      !discards(decision.choice),
      (run) => withComments(run, decision, (full) => decide(run, full, presentation)),
    );
  }

  /** Advances the run if it is running, shows where it comes to rest, and gives the exit code. */
  async follow(run: Run): Promise<number> {
    if (!hasEngine({ status: run.state.status.is })) return await this.show(run.status);
    if (this.options.detach || this.fullScreen) detach(run, this.options.config);
    else await advanceHere(run);
    return await this.show(run.status);
  }

  /** Shows a run that this process does not hold, lets a person decide on it, and gives the exit code. */
  async show(stored: RunStatus): Promise<number> {
    const state = await withMergeability(stored);
    const { json, detach } = this.options;
    if (this.fullScreen && (hasEngine(state) || state.status === "waiting")) {
      return await watch(state.run_dir, this.options);
    }
    if (json) return exitCodeOf(state);
    print(["", ...renderedExhibits(state, this.theme)]);
    if (!state.waiting || !this.canAsk || detach || process.env.GATEHOUSE_RUN !== undefined) {
      print([...renderOutcome(state, this.theme), ...archiveLines(state)]);
      return exitCodeOf(state);
    }
    const message = wasJustRefused(state) ? await editMessage(state, process.env) : null;
    if (message !== null) {
      return await this.follow(await this.claim(state.run_dir, true, (run) => reword(run, message)));
    }
    print([...renderReview(state, state.waiting, this.theme), ""]);
    const decision = await askDecision(
      state.waiting,
      state.repository.branch,
      countUnsent(state),
      pendingAnswers(state),
    );
    if (decision === null) {
      print([`The run waits. Come back with: gatehouse attach --run ${state.run_id}`]);
      return EXIT.waiting;
    }
    const run = await this.decide(state.run_dir, decision, state.waiting.presentation).catch((error: unknown) => {
      if (!(error instanceof UsageError)) throw error;
      complain(error);
    });
    return await (run ? this.follow(run) : this.show(observeStatus(state.run_dir)));
  }
}

/** Shows a run on the full screen until the person leaves, then prints where it stands. Gives the exit code. */
export async function watch(runDir: string, options: GlobalOptions, leaveWhenFinished = true): Promise<number> {
  const theme = detectTheme(options);
  const state = await showScreen(runDir, options, { leaveWhenFinished });
  print([...renderOutcome(state, theme), ...archiveLines(state)]);
  return exitCodeOf(state);
}

/** Shows a run on the full screen, and gives its status when the person has left. */
export async function showScreen(runDir: string, options: GlobalOptions, page: PageOptions): Promise<RunStatus> {
  const { showRun } = await import("../ui/screen.ts");
  const handle = openHandle(runDir, options);
  await showRun(handle, { ascii: detectTheme(options).ascii, ...page });
  return handle.state();
}

/** Advances a run in this process. Ctrl-C and SIGTERM stop it cleanly; a dropped connection does not stop it. */
export function advanceHere(run: Run): Promise<void> {
  const stop = (): void => run.stop();
  return withSignalHandlers({ SIGINT: stop, SIGTERM: stop, SIGHUP: () => {} }, () => advance(run));
}
