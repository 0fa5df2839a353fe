import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connectionAdvice } from "../../agents/provider_errors.ts";
import { keepsHistoryPrivate } from "../../agents/run_turn.ts";
import { familyOf } from "../../agents/settings.ts";
import type { TurnResult } from "../../agents/turn.ts";
import type { Finding } from "../../contracts/contract.ts";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { CONCERNS_FILE, readConcerns } from "../../evidence/flags/concerns.ts";
import { maskKeys } from "../../evidence/flags/secrets.ts";
import { treeOf } from "../../git/commits.ts";
import { Failure, Unrepaired } from "../../run/failure.ts";
import { afterTurn, type Facts, type Move, nextMove } from "../../run/policy.ts";
import type { Round } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import { headOf } from "../../run/tree.ts";
import type { Conversation } from "../../steps/kind.ts";
import { clearPath, statOf } from "../../system/files.ts";
import { count, formatDuration } from "../../text/format.ts";
import { fitToShow, LISTED_FINDINGS } from "../run.ts";
import { requireCheckout } from "../workspace/checkouts.ts";
import { asResolver, setUpResolution } from "../workspace/conflicts.ts";
import { guardPlan } from "../workspace/plan_file.ts";
import { hold } from "../workspace/refs.ts";
import { takeQuestions } from "./questions.ts";
import { takeSteering } from "./steering.ts";
import { agentOf, type Dialogue, roundIn, takeTurn } from "./turn.ts";

/** Takes turns until the work at the validator is valid, as the policy directs. Throws `Failure` when the budgets run out. */
export async function converse(dialogue: Dialogue): Promise<Conversation> {
  const { run, node, validator } = dialogue;
  await takeConcerns(dialogue, "on resuming");
  const wasOpen = (await beginRound(dialogue)).open !== null;
  if (wasOpen) await settle(dialogue);
  let malformed = await takeQuestions(dialogue);
  let facts: Facts = {
    ending: wasOpen ? { kind: "interrupted" } : null,
    resumed: false,
    produced: wasOpen && await validator.produced(roundIn(dialogue)),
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
      findings = await validate(dialogue, malformed);
      facts.findings = validator.handsBack?.(findings) ? 0 : findings.length;
    } else if (move.do === "turn") {
      putConcernsBack(dialogue);
      const { resumed, unpriced, ...result } = await takeTurn(dialogue, move, findings);
      const { ending } = last = result;
      await settle(dialogue);
      await takeConcerns(dialogue, "after a turn");
      malformed = await takeQuestions(dialogue);
      const produced = await validator.produced(roundIn(dialogue));
      facts = { ending, resumed, produced, findings: null, hasFallback: agentOf(dialogue).fallback !== undefined };
      findings = [];
      if (ending.kind === "finished" && !ending.confirmed) run.apply({ type: "marked", node, mark: "unconfirmed" });
      if (produced && (ending.kind === "cutoff" || ending.kind === "rate-limit")) {
        run.apply({ type: "marked", node, mark: "salvaged" });
      }
      const last_words = validator.secretsFolder ? "" : last.lastWords;
      run.persist({ type: "ending", node, retry: afterTurn(roundIn(dialogue), facts), unpriced, last_words });
      run.emit({ type: "ending", step: node.id, ending: ending.kind, detail: detailOf(last), produced });
    } else if (move.do === "fail") {
      throw failure(dialogue, move, findings, last);
    } else {
      if (facts.produced && facts.ending?.kind === "interrupted") run.apply({ type: "marked", node, mark: "salvaged" });
      const agent = agentOf(dialogue);
      return { findings, family: familyOf(agent), keptSecrets: !validator.secretsFolder || keepsHistoryPrivate(agent) };
    }
  }
}

/** The round in progress, or else the one that the node is owed. */
export async function beginRound(dialogue: Dialogue): Promise<Round> {
  const { run, node, validator } = dialogue;
  const { progress } = run.state.nodes[node.id];
  if (progress.is === "running" && !progress.round) {
    const snapshot = await validator.snapshot();
    const isCommitted = snapshot.tree === await treeOf(run.state.repository, headOf(run.state, node));
    if (!isCommitted && !validator.secretsFolder) await hold(run, snapshot.tree);
    run.apply({ type: "round", node, snapshot });
  }
  return roundIn(dialogue);
}

/** Validates the work at the validator, tells of it in the journal, and returns the findings, with the `malformed`. */
export async function validate(dialogue: Dialogue, malformed: Finding[] = []): Promise<Finding[]> {
  const { run, node, validator } = dialogue;
  await setUpResolution(run, node, validator.checkout);
  const { findings: own, checklist, artifacts, fresh } = await validator.validate(roundIn(dialogue));
  const others = own.filter(({ path }) => !malformed.some((finding) => finding.path === path));
  const findings = [...await asResolver(run, node, validator.checkout, others), ...malformed];
  run.emit({
    type: "validation",
    step: node.id,
    artifacts,
    fresh,
    total: findings.length,
    findings: fitToShow(run, findings, validator.secretsFolder !== undefined),
    checklist: checklist.toSorted((a, b) => Number(a.ok) - Number(b.ok)).slice(0, LISTED_FINDINGS),
  });
  return findings;
}

async function settle({ run, node, validator: { checkout } }: Dialogue): Promise<void> {
  requireCheckout(run, checkout);
  await checkout.settle();
  await guardPlan(run, node, checkout);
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
  const { run, validator: { secretsFolder } } = dialogue;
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
  return new Kind(
    [cause, ...connectionAdvice(agentOf(dialogue), detail), ...more].join("\n"),
    shown,
    secretsFolder ? "" : last?.lastWords,
  );
}

// A step's concerns are a file only while its agent takes a turn, and are in the run's state otherwise. So no contract
// judges the file, no commit or vault holds it, and no other agent reads it.

const MOST = 50;

/** Before a turn: gives the agent the concerns that it has raised, so that it can add to them or withdraw them. */
function putConcernsBack({ run, node, validator: { checkout } }: Dialogue): void {
  const { concerns } = nodeState(run.state, node.id);
  if (concerns.length === 0 || !checkout.exists()) return;
  writeFileSync(clearPath(checkout.dir, CONCERNS_FILE), concerns.map((text) => `- ${text}\n`).join(""));
}

/**
 * Moves the concerns from the checkout into the state. After a turn that was given them, no file means that they are
 * withdrawn. After an interruption it may mean that they have been moved already.
 */
async function takeConcerns(dialogue: Dialogue, when: "after a turn" | "on resuming"): Promise<void> {
  const { run, node, validator: { checkout, speaker } } = dialogue;
  if (speaker.step.contract.artifacts.some(({ path }) => path === CONCERNS_FILE)) return;
  const path = join(checkout.dir, CONCERNS_FILE);
  const exists = statOf(join(path, ".."))?.isDirectory() && lstatSync(path, { throwIfNoEntry: false })?.isFile();
  if (!exists && when === "on resuming") return;
  const text = exists ? readWorkspaceText(checkout.dir, CONCERNS_FILE) : "";
  const all = typeof text === "string" ? await concernsIn(run.clean(text)) : [`${CONCERNS_FILE}: ${text.message}`];
  const concerns = all.length > MOST ? [...all.slice(0, MOST - 1), all.slice(MOST - 1).join(" ")] : all;
  if (concerns.join("\n") !== nodeState(run.state, node.id).concerns.join("\n")) {
    run.persist({ type: "concerns", node, concerns });
  }
  // A file that could not be read stays, for the person to look at.
  if (!exists || typeof text !== "string") return;
  rmSync(path);
  checkout.changed();
}

async function concernsIn(text: string): Promise<string[]> {
  return text === "" ? [] : readConcerns(await maskKeys(text));
}
