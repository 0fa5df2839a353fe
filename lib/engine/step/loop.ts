import type { TurnResult } from "../../agents/turn.ts";
import type { Finding } from "../../contracts/contract.ts";
import { vaultFolder } from "../../seal/vault.ts";
import type { Round } from "../../store/state.ts";
import { count, formatDuration } from "../../text/format.ts";
import { Failure } from "../failure.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { afterTurn, decide, type Facts, type Move } from "./policy.ts";
import type { Site, Verdict } from "./site.ts";
import { agentOf, takeTurn } from "./turn.ts";

const LISTED_FINDINGS = 50;

/** Takes turns until the work at `site` is valid, as the policy directs. Throws `Failure` when the budgets run out. */
export async function converse(run: Run, assignment: Assignment, site: Site, round: Round): Promise<void> {
  const { step, label } = assignment;
  const wasOpen = round.open !== null;
  if (wasOpen) site.settle();
  let facts: Facts = {
    ending: wasOpen ? { kind: "interrupted" } : null,
    resumed: false,
    produced: wasOpen && site.produced(round),
    findings: null,
    hasFallback: false,
  };
  let findings: Finding[] = [];
  let last: TurnResult | undefined;
  for (;;) {
    run.checkStopped();
    const move = decide(round, run.settings.limits, facts);
    if (move.do === "validate") {
      findings = tellVerdict(run, label, await site.validate(round), site.sealed);
      facts.findings = findings.length;
    } else if (move.do === "turn") {
      const { resumed, ...result } = await takeTurn(run, assignment, site, round, { move, findings });
      const { ending } = last = result;
      site.settle();
      const hasFallback = agentOf(run, site, round).fallback !== undefined;
      facts = { ending, resumed, produced: site.produced(round), findings: null, hasFallback };
      findings = [];
      Object.assign(round, afterTurn(round, facts));
      if (ending.kind === "finished" && !ending.confirmed) step.marks.push("unconfirmed");
      if (facts.produced && ["cutoff", "interrupted", "rate-limit"].includes(ending.kind)) step.marks.push("salvaged");
      run.save("ending");
      run.emit({ type: "ending", step: label, ending: ending.kind, detail: detailOf(last), produced: facts.produced });
    } else if (move.do === "fail") {
      throw failure(run, label, site, { move, round, findings, last });
    } else {
      if (facts.produced && wasOpen && !last) step.marks.push("salvaged");
      return;
    }
  }
}

/** Tells a validation in the journal, and returns its findings. */
export function tellVerdict(run: Run, step: string, verdict: Verdict, sealed: boolean = false): Finding[] {
  const { findings, checklist, artifacts, fresh } = verdict;
  run.emit({
    type: "validation",
    step,
    artifacts,
    fresh,
    total: findings.length,
    findings: fitToShow(run, findings, sealed),
    checklist: checklist.toSorted((a, b) => Number(a.ok) - Number(b.ok)).slice(0, LISTED_FINDINGS),
  });
  return findings;
}

/** The first findings, as they may be stored outside the vault. */
export function fitToShow(run: Run, findings: Finding[], sealed: boolean = false): Finding[] {
  return findings.slice(0, LISTED_FINDINGS).map((finding) => ({
    ...finding,
    message: run.clean(sealed ? finding.message.split("\n")[0] : finding.message),
  }));
}

function detailOf({ ending }: TurnResult): string {
  if (ending.kind === "cutoff") return ending.cause;
  if (ending.kind === "fatal") return ending.message;
  return ending.kind === "finished" && !ending.confirmed ? "unconfirmed" : "";
}

function failure(
  run: Run,
  step: string,
  { sealed }: Site,
  end: { move: Extract<Move, { do: "fail" }>; round: Round; findings: Finding[]; last?: TurnResult },
): Failure {
  const { move, round, findings, last } = end;
  const detail = last ? detailOf(last) : "";
  const cause = {
    fatal: detail,
    retries: `The agent was cut off (${detail}) and produced nothing, after ${
      count(round.retries, "retry", "retries")
    }.`,
    repairs: `${count(findings.length, "finding")} left after ${count(round.repairs, "repair")}.`,
    wait: `The provider's rate limit outlasts limits.wait (${formatDuration(run.settings.limits.wait)}). ` +
      "Resume later, or give the agent a fallback.",
  }[move.because];
  const refused = last?.refused.length ? [`The agent was not permitted to use: ${last.refused.join(", ")}.`] : [];
  const withheld = sealed ? [`What the sealer said is in ${vaultFolder(run.state.run_dir)}/transcripts.`] : [];
  return new Failure([cause, ...(sealed ? [] : refused), ...withheld].join("\n"), {
    step,
    findings: fitToShow(run, findings, sealed),
    lastWords: sealed ? "" : last?.lastWords,
    unrepaired: move.because === "repairs",
  });
}
