import { evidenceAsMarkdown } from "../engine/delivery/report.ts";
import { createReview, type NewReview } from "../engine/lifecycle/create_review.ts";
import { removeRun } from "../engine/lifecycle/discard.ts";
import { EXIT, GatehouseError, UsageError } from "../errors.ts";
import { type PresenterOptions, print, resolvePaths } from "./output.ts";
import { advanceHere, Presenter } from "./presenter.ts";

/** The options of `gatehouse review`. */
interface ReviewOptions extends PresenterOptions {
  base?: string;
  goal?: string;
  report?: boolean;
  agent?: string;
  model?: string;
}

/** `gatehouse review`. */
export async function reviewCommand([branch]: string[], options: ReviewOptions): Promise<number> {
  const { base, goal, report: isReport, agent, model, config } = options;
  if (isReport && options.detach) throw new UsageError("Give --report or --detach, not both.");
  const overrides = { ...resolvePaths({ config }), agent, model };
  const request = { cwd: process.cwd(), branch, base, goal, overrides, isReport };
  if (isReport) return await report(request, options.json === true);
  const presenter = new Presenter(options);
  return await presenter.follow(await createReview(request, presenter.listener));
}

/** Prints the evidence, and leaves no run behind. */
async function report(request: NewReview, json: boolean): Promise<number> {
  const run = await createReview(request);
  try {
    await advanceHere(run);
    const { status } = run.state;
    if (status.is === "failed") throw new GatehouseError(`The review failed. ${status.failure.message}`);
    if (status.is !== "waiting") return EXIT.interrupted;
    const { panel } = status.waiting;
    print([json ? JSON.stringify(panel) : evidenceAsMarkdown(run, panel, panel.notes).trimEnd()]);
    return panel.confidence.level === "low" ? EXIT.failed : EXIT.ok;
  } finally {
    await removeRun(run.dir);
  }
}
