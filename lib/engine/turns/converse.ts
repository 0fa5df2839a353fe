import { keepsHistoryPrivate } from "../../agents/run_turn.ts";
import { familyOf } from "../../agents/settings.ts";
import type { TurnResult } from "../../agents/turn.ts";
import type { Finding } from "../../contracts/contract.ts";
import { Failure, Unrepaired } from "../../run/failure.ts";
import { afterTurn, type Facts, type Move, nextMove } from "../../run/policy.ts";
import type { Round } from "../../run/progress.ts";
import type { Conversation } from "../../steps/shared/context.ts";
import { count, formatDuration } from "../../text/format.ts";
import { requireCheckout } from "../checkouts.ts";
import { fitToShow, LISTED_FINDINGS } from "../findings.ts";
import { asResolver } from "../markers.ts";
import { putConcernsBack, takeConcerns } from "./concerns.ts";
import { takeSteering } from "./steering.ts";
import { agentOf, type Dialogue, roundIn, takeTurn } from "./turn.ts";

/** Takes turns until the work at the site is valid, as the policy directs. Throws `Failure` when the budgets run out. */
export async function converse(dialogue: Dialogue): Promise<Conversation> {
  const { run, node, site } = dialogue;
  await takeConcerns(dialogue, "on resuming");
  const wasOpen = (await beginRound(dialogue)).open !== null;
  if (wasOpen) await settle(dialogue);
  let facts: Facts = {
    ending: wasOpen ? { kind: "interrupted" } : null,
    resumed: false,
    produced: wasOpen && await site.produced(roundIn(dialogue)),
    findings: null,
    hasFallback: false,
  };
  let findings: Finding[] = [];
  let last: TurnResult | undefined;
  for (;;) {
    run.checkStopped();
    takeSteering(run, node);
    const move = nextMove(roundIn(dialogue), run.settings.limits, facts);
    if (move.do === "validate") {
      findings = await validate(dialogue);
      facts.findings = site.handsBack?.(findings) ? 0 : findings.length;
    } else if (move.do === "turn") {
      putConcernsBack(dialogue);
      const { resumed, unpriced, ...result } = await takeTurn(dialogue, move, findings);
      const { ending } = last = result;
      await settle(dialogue);
      await takeConcerns(dialogue, "after a turn");
      const produced = await site.produced(roundIn(dialogue));
      facts = { ending, resumed, produced, findings: null, hasFallback: agentOf(dialogue).fallback !== undefined };
      findings = [];
      if (ending.kind === "finished" && !ending.confirmed) run.note({ type: "marked", node, mark: "unconfirmed" });
      if (produced && (ending.kind === "cutoff" || ending.kind === "rate-limit")) {
        run.note({ type: "marked", node, mark: "salvaged" });
      }
      const last_words = site.secretsFolder ? "" : last.lastWords;
      run.record({ type: "ending", node, tally: afterTurn(roundIn(dialogue), facts), unpriced, last_words });
      run.emit({ type: "ending", step: node.id, ending: ending.kind, detail: detailOf(last), produced });
    } else if (move.do === "fail") {
      throw failure(dialogue, move, findings, last);
    } else {
      if (facts.produced && facts.ending?.kind === "interrupted") run.note({ type: "marked", node, mark: "salvaged" });
      const agent = agentOf(dialogue);
      return { findings, family: familyOf(agent), keptSecrets: !site.secretsFolder || keepsHistoryPrivate(agent) };
    }
  }
}

/** The round in progress, or else the one that the node is owed. */
export async function beginRound(dialogue: Dialogue): Promise<Round> {
  const { run, node, site } = dialogue;
  const { progress } = run.state.nodes[node.id];
  if (progress.is === "running" && !progress.round) run.note({ type: "round", node, snapshot: await site.snapshot() });
  return roundIn(dialogue);
}

/** Validates the work at the site, tells of it in the journal, and returns the findings. */
export async function validate(dialogue: Dialogue): Promise<Finding[]> {
  const { run, node, site } = dialogue;
  const { findings: own, checklist, artifacts, fresh } = await site.validate(roundIn(dialogue));
  const findings = await asResolver(run, node, site.checkout, own);
  run.emit({
    type: "validation",
    step: node.id,
    artifacts,
    fresh,
    total: findings.length,
    findings: fitToShow(run, findings, site.secretsFolder !== undefined),
    checklist: checklist.toSorted((a, b) => Number(a.ok) - Number(b.ok)).slice(0, LISTED_FINDINGS),
  });
  return findings;
}

async function settle({ run, site: { checkout } }: Dialogue): Promise<void> {
  requireCheckout(run, checkout);
  await checkout.settle();
}

function detailOf({ ending }: TurnResult): string {
  if (ending.kind === "cutoff") return ending.cause;
  if (ending.kind === "rate-limit") return ending.cause ?? "";
  if (ending.kind === "fatal") return ending.message;
  return ending.kind === "finished" && !ending.confirmed ? "unconfirmed" : "";
}

function failure(
  dialogue: Dialogue,
  move: Extract<Move, { do: "fail" }>,
  findings: Finding[],
  last?: TurnResult,
): Failure {
  const { run, site: { secretsFolder } } = dialogue;
  const { retries, repairs } = roundIn(dialogue);
  const detail = last ? detailOf(last) : "";
  const lifts = last?.ending.kind === "rate-limit" && last.ending.retryAfterMs;
  const cause = {
    fatal: detail,
    retries: `The agent was cut off (${detail}) and produced nothing, after ${count(retries, "retry", "retries")}.`,
    repairs: `${count(findings.length, "finding")} left after ${count(repairs, "repair")}.`,
    wait: `The provider's ${detail ? `trouble (${detail})` : "rate limit"} outlasts ` +
      `limits.wait (${formatDuration(run.settings.limits.wait)}). ` +
      (lifts ? `It lifts at ${new Date(Date.now() + lifts).toString().replace(/ \(.*/, "")}. ` : "") +
      "Resume later, or give the agent a fallback.",
  }[move.because];
  const more = secretsFolder
    ? [`What the agent said is in ${secretsFolder}/transcripts.`]
    : last?.refused.length
    ? [`The agent was not permitted to use: ${last.refused.join(", ")}.`]
    : [];
  const shown = fitToShow(run, findings, secretsFolder !== undefined);
  const Kind = move.because === "repairs" ? Unrepaired : Failure;
  return new Kind([cause, ...more].join("\n"), shown, secretsFolder ? "" : last?.lastWords);
}
