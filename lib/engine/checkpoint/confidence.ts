import { sourceDiffers } from "../../git/changes.ts";
import { MINOR_GAP } from "../../seal/gap.ts";
import type { Panel, State, StepState } from "../../store/state.ts";
import { count } from "../../text/format.ts";
import { stepsOf } from "../progress.ts";

/** Whether the last Modify left everything as it was. */
export function feedbackChangedNothing(state: State): boolean {
  const marks = stepsOf(state.phases).flatMap((step) => step.marks);
  return marks.includes("unchanged") && !marks.includes("revised");
}

/** How far the work of `steps` can be trusted, and why. `worries` are further reasons for Low. */
export function confidenceIn(state: State, steps: StepState[], worries: string[]): Panel["confidence"] {
  const has = (...kinds: StepState["kind"][]): boolean => steps.some(({ kind }) => kinds.includes(kind));
  const marks = steps.flatMap((step) => step.marks);
  const marked = (mark: string): number => marks.filter((other) => other === mark).length;
  const measurement = has("validate", "harden") ? state.measurement : null;
  const gap = measurement?.gap_score ?? 0;
  const hardening = has("harden") ? state.hardening : null;
  const undone = hardening?.cycles.filter(({ worse }) => worse).length ?? 0;

  const low = applying([
    ...worries,
    feedbackChangedNothing(state) && "the feedback changed nothing",
    has("seal", "validate", "harden") && state.seal?.vacuous === true && "the sealed tests pass on the untouched code",
    measurement?.problem ? "the sealed tests did not run" : gap > MINOR_GAP && `gap score ${gap}%`,
    has("seal") && isNeverRun(state) && "no step runs the sealed tests",
    measurement !== null && measurement.open_tests.failed > 0 && "the open tests fail",
    has("build") && (measurement ?? state.build)?.open_tests.total === 0 && "the test command ran no test",
    Boolean(hardening?.dispute) && "a sealed test is disputed",
  ]);
  const medium = applying([
    marked("salvaged") > 0 && "cut off, salvaged",
    marked("retry") > 0 && count(marked("retry"), "retry", "retries"),
    marked("repair") > 0 && count(marked("repair"), "repair"),
    marked("autofixed") > 0 && "headings corrected",
    marked("unconfirmed") > 0 && "a finish could not be confirmed",
    gap > 0 && gap <= MINOR_GAP && `gap score ${gap}%`,
    measurement !== null && sourceDiffers(state.repository, measurement.commit, state.head) &&
    "files changed after the tests ran",
    undone > 0 && `${count(undone, "hardening cycle")} undone`,
  ]);
  if (low.length > 0) return { level: "low", reasons: [...low, ...medium] };
  if (medium.length > 0) return { level: "medium", reasons: medium };
  return {
    level: "high",
    reasons: [hardening?.cycles.length ? "hardening closed the gap" : "finished and valid at once"],
  };
}

/** Whether the pipeline builds, and yet measures nothing after its seal. */
function isNeverRun({ phases }: State): boolean {
  const kinds = stepsOf(phases).map(({ kind }) => kind);
  const later = kinds.slice(kinds.indexOf("seal"));
  return kinds.includes("build") && !later.includes("validate") && !later.includes("harden");
}

/** The sentences that apply. */
export function applying(sentences: (string | false | null | undefined)[]): string[] {
  return sentences.filter((sentence): sentence is string => Boolean(sentence));
}
