import type { RunStatus } from "../../run/status.ts";
import type { Exhibit } from "../../steps/shared/kind.ts";
import { lastLines } from "../../text/sanitize.ts";
import { type Line, span } from "../lines/line.ts";
import { quote, wrapText } from "../lines/wrap.ts";
import { findingLines, sentenceLines } from "./panel.ts";

/** One sentence on how a run that is neither running nor waiting came to rest. */
export function outcomeTitle({ status, failure, run_id }: RunStatus): string {
  if (status === "failed" && failure?.step) return `Run ${run_id} failed at step ${failure.step}`;
  return `Run ${run_id} ${status === "failed" ? "failed" : `was ${status}`}`;
}

/** What the person should know of such a run, wrapped to `width`, with at most `findings` findings. */
export function outcomeBody(state: RunStatus, width: number, findings: number = Infinity): Line[] {
  const { status, failure, delivery, repository, last_commit } = state;
  const say = (text: string): Line[] => sentenceLines(text, width);
  if (status === "delivered" && delivery.branch) {
    const pushed = delivery.remote ? ` and pushed to ${delivery.remote}` : "";
    return say(`Committed to ${delivery.branch} as ${delivery.commit}${pushed}.`);
  }
  if (status === "delivered") {
    return say(
      delivery.commit ? `Merged into ${repository.branch} as ${delivery.commit}.` : "There was nothing to merge.",
    );
  }
  if (status === "aborted" || status === "rejected") {
    const regret = `Until git collects it, the work is in commit ${last_commit}.`;
    return say(`Nothing was merged.${last_commit ? `\n${regret}` : ""}`);
  }
  if (status !== "failed" || !failure) return say("The engine is not running. All work so far is kept.");
  const words = lastLines(failure.last_words, 12).trim();
  return [
    ...say(failure.message),
    ...(failure.findings.length > 0 ? [[], ...findingLines(failure.findings, width, findings)] : []),
    ...(words === "" ? [] : [[], [span("The agent's last words:", "strong")], ...quote(words, width)]),
  ];
}

/** Each exhibit under its title. */
export function exhibitLines(exhibits: readonly Exhibit[], width: number): Line[] {
  return exhibits.flatMap(({ title, text }) => [
    [],
    ...wrapText(title, width, "strong"),
    ...quote(text, width),
  ]);
}
