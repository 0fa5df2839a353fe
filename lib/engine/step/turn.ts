import { join } from "node:path";
import { runTurn } from "../../agents/run_turn.ts";
import type { AgentSettings } from "../../agents/settings.ts";
import { agentLabel } from "../../agents/traits.ts";
import type { TurnResult } from "../../agents/turn.ts";
import { agentFor } from "../../config/settings.ts";
import type { Finding } from "../../contracts/contract.ts";
import { vaultFolder } from "../../seal/vault.ts";
import { workFolder } from "../../store/home.ts";
import type { Round } from "../../store/state.ts";
import { confinement } from "../confinement.ts";
import { Failure } from "../failure.ts";
import { recordsFolder } from "../places.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { variablesFor } from "../shell.ts";
import { spentBudget } from "./budget.ts";
import { beforeTurn, type Move } from "./policy.ts";
import { turnPrompt } from "./prompts.ts";
import { Recorder } from "./recorder.ts";
import type { Site } from "./site.ts";

/** The agent that works on a round: the step's own, or the fallback that has taken over. */
export function agentOf({ settings }: Run, { speaker }: Site, round: Round): AgentSettings {
  const name = round.fallback ?? speaker.spec.agent ?? "default";
  const agent = agentFor(settings, name);
  if (agent) return agent;
  throw new Failure(`No agent is named "${name}", and there is no default. Define one under "agents", and resume.`);
}

/** Stores the intent of a turn, waits out a rate limit if it must, and runs the turn to its end. */
export async function takeTurn(
  run: Run,
  assignment: Assignment,
  site: Site,
  round: Round,
  { move, findings }: { move: Extract<Move, { do: "turn" }>; findings: Finding[] },
): Promise<TurnResult & { resumed: boolean }> {
  const { state, settings: { limits } } = run;
  const { step, label, item } = assignment;
  const overBudget = spentBudget(state.usage, limits, "reached");
  if (overBudget) throw new Failure(`${overBudget} Raise the limit, and resume.`, { step: label });

  if (move.fallback) fallBack(run, site, round);
  const agent = agentOf(run, site, round);
  const saved = site.speaker.task.session;
  const session = saved?.agent === agent.name && saved.kind === agent.kind ? saved : null;
  const repeated = round.open !== null && move.spends === undefined;
  const prompt = turnPrompt(site, round, { reason: move.reason, inSession: session !== null, repeated, findings });

  Object.assign(round, beforeTurn(round, move));
  if (move.spends) {
    state.usage[move.spends]++;
    step.marks.push(move.reason);
  }
  if (move.waitMs) await waitOut(run, label, round, move.waitMs);
  const turn = ++step.turns;
  state.usage.turns++;
  state.agent = agentLabel(agent);
  const confine = confinement(run, site.dir);
  run.save("turn");
  const budget = move.reason === "repair" ? "repairs" : move.reason === "retry" && round.retries > 0 ? "retries" : null;
  const [attempt, of] = budget ? [round[budget], limits[budget]] : [0, 0];
  run.emit({ type: "turn", step: label, turn, reason: move.reason, agent: state.agent, attempt, of });

  const own = site.sealed ? vaultFolder(state.run_dir) : state.run_dir;
  const recorder = new Recorder(run, assignment, site, round, agent);
  const result = await runTurn({
    agent,
    peers: Object.values(run.settings.agents),
    prompt,
    workspace: site.dir,
    session: structuredClone(session),
    env: { ...variablesFor(run, step.id, item), GATEHOUSE_TURN: String(turn), GATEHOUSE_REASON: move.reason },
    transcript: join(own, "transcripts", `${step.id}-${turn}.log`),
    scratch: site.sealed ? join(own, "history") : join(workFolder(state.run_id), "side", site.speaker.step.id),
    privateHistory: site.sealed,
    confine,
    records: recordsFolder(state),
    timeoutMs: limits.timeout,
    idleMs: limits.idle,
    signal: AbortSignal.any([run.signal, recorder.overBudget]),
    onActivity: (activity) => recorder.record(activity),
  }).finally(() => recorder.close());
  if (result.ending.kind === "cutoff" && result.ending.sessionGone) site.speaker.task.session = null;
  return { ...result, resumed: session !== null };
}

function fallBack(run: Run, site: Site, round: Round): void {
  const limited = agentOf(run, site, round);
  round.fallback = limited.fallback ?? null;
  run.notice("warning", `Agent "${limited.name}" is rate-limited, so its fallback "${round.fallback}" takes over.`);
}

async function waitOut(run: Run, step: string, round: Round, ms: number): Promise<void> {
  const until = Date.now() + ms;
  round.wait_until = new Date(until).toISOString();
  run.save("progress");
  run.emit({ type: "wait", step, until: round.wait_until });
  // Short sleeps against the clock, so that the wait also ends on time after the machine was suspended.
  while (Date.now() < until) {
    await new Promise((resolve) => setTimeout(resolve, Math.min(200, until - Date.now())));
    run.checkStopped();
  }
  round.wait_until = null;
}
