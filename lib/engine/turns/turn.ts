import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runTurn } from "../../agents/run_turn.ts";
import { agentLabel, type AgentSettings, familyOf } from "../../agents/settings.ts";
import type { AgentActivity, TurnResult, Usage } from "../../agents/turn.ts";
import { agentFor } from "../../config/settings.ts";
import type { Finding } from "../../contracts/contract.ts";
import { Failure } from "../../run/failure.ts";
import { spentBudget, type TurnMove } from "../../run/policy.ts";
import { type Reason, type Round, roundOf, type Session, UNTOUCHED } from "../../run/progress.ts";
import { briefOf } from "../../run/questions.ts";
import { nodeState } from "../../run/state.ts";
import type { StepNode } from "../../run/tree.ts";
import type { Validator } from "../../steps/kind.ts";
import { turnPrompt } from "../../steps/prompts.ts";
import { QUESTIONS_FILE } from "../../steps/questions.ts";
import { folderName, recordsFolder, workFolder } from "../../store/folders.ts";
import { storePrompt } from "../../store/journal.ts";
import { statOf } from "../../system/files.ts";
import type { Run } from "../run.ts";
import { sandboxOf } from "../sandbox.ts";
import { variablesFor } from "../shell.ts";
import { releaseSpares } from "../workspace/temporary.ts";
import { promptWithin } from "./handouts.ts";
import { peekAtQuestions } from "./questions.ts";
import { hasSteering } from "./steering.ts";

/** How often the engine looks for what the person has said. */
export const INBOX_POLL_MS = 100;

/** A step or an item that talks to an agent about the work at a validator. */
export interface Dialogue {
  run: Run;
  node: StepNode;
  validator: Validator;
  /** Is told what the agent says. */
  onText?: (text: string) => void;
}

/** How a turn ended, whether it continued a session, and whether its cost is unknown. */
type TakenTurn = TurnResult & { resumed: boolean; unpriced: boolean };

/** The round that the dialogue is in. */
export function roundIn({ run, node }: Dialogue): Round {
  const round = roundOf(nodeState(run.state, node.id));
  if (!round) throw new Error(`step ${node.id} is in no round`);
  return round;
}

/** The agent that takes the turns: the speaker's own, or the fallback that has taken over. */
export function agentOf({ run, node, validator }: Dialogue, name?: string): AgentSettings {
  name ??= roundOf(nodeState(run.state, node.id))?.fallback ?? validator.speaker.step.agent ?? "default";
  const agent = agentFor(run.settings, name);
  if (agent) return agent;
  throw new Failure(`No agent is named "${name}", and there is no default. Define one under "agents", and resume.`);
}

/** Stores the intent of a turn, waits out a rate limit if it must, and runs the turn to its end. */
export async function takeTurn(dialogue: Dialogue, move: TurnMove, findings: Finding[]): Promise<TakenTurn> {
  const { run, node, validator } = dialogue;
  const { limits } = run.settings;
  const overBudget = spentBudget(run.state.usage, limits, "reached");
  if (overBudget) throw new Failure(`${overBudget} Raise the limit, and resume.`);

  const before = roundIn(dialogue);
  const fallback = move.fallback ? fallBack(dialogue) : before.fallback;
  const agent = agentOf(dialogue, fallback ?? undefined);
  const prompt = await turnPrompt(validator, {
    reason: move.reason,
    round: before,
    request: nodeState(run.state, node.id).request,
    inSession: sessionOf(dialogue, agent) !== null,
    repeated: before.open !== null && move.spends === undefined,
    findings,
    brief: briefOf(run.state),
  });
  const wait_until = move.waitMs ? new Date(Date.now() + move.waitMs).toISOString() : null;
  run.apply({ type: "move", node, move, fallback, wait_until });
  if (wait_until !== null) await waitOut(run, node, wait_until);

  const round = roundIn(dialogue);
  const budget = move.reason === "repair" ? "repairs" : move.reason === "retry" && round.retries > 0 ? "retries" : null;
  return await speak(dialogue, agent, prompt, move.reason, budget ? [round[budget], limits[budget]] : [0, 0]);
}

/** Runs one turn of `agent`, in the speaker's session if it has one. The turn is the `attempt`th `of` its budget. */
export async function speak(
  dialogue: Dialogue,
  agent: AgentSettings,
  wholePrompt: string,
  reason: Reason,
  [attempt, of]: [number, number] = [0, 0],
): Promise<TakenTurn> {
  const { run, node, validator: { checkout, speaker, secretsFolder } } = dialogue;
  const { limits, agents } = run.settings;
  await releaseSpares(run, "sealed");
  const session = sessionOf(dialogue, agent);
  if (session === null && speaker.state().session) run.apply({ type: "session", speaker: speaker.id, session });
  run.persist({ type: "turn", node, agent: agentLabel(agent), family: familyOf(agent) });
  const turn = nodeState(run.state, node.step.id).turns;
  run.emit({ type: "turn", step: node.id, turn, reason, agent: run.state.agent, attempt, of });

  const [folder, name] = [secretsFolder ?? run.dir, `${node.step.id}-${turn}`];
  const prompt = promptWithin(agent, wholePrompt, checkout.dir, name);
  storePrompt(folder, name, run.clean(prompt));
  const sandbox = await sandboxOf(run, checkout.dir, agent);
  const steered = new AbortController();
  let [peeking, written]: [Promise<void>, number | undefined] = [Promise.resolve(), undefined];
  const listening = setInterval(() => {
    if (reason === "ask") return;
    if (hasSteering(run, node)) steered.abort();
    const stamp = statOf(join(checkout.dir, QUESTIONS_FILE))?.mtimeMs;
    // The same is done at the turn's end, which meets any fault again and reports it.
    if (stamp !== written) peeking = peeking.then(() => peekAtQuestions(dialogue)).catch(() => {});
    written = stamp;
  }, INBOX_POLL_MS);
  const recorder = new Recorder(run, node, dialogue.validator, agent);
  const result = await runTurn({
    agent,
    peers: Object.values(agents),
    secrets: run.secrets,
    prompt,
    workspace: checkout.dir,
    session,
    env: {
      ...variablesFor(run, { step: node.step.id, item: node.item, task: node.task?.number }),
      GATEHOUSE_TURN: String(turn),
      GATEHOUSE_REASON: reason,
    },
    transcript: join(folder, "transcripts", `${name}.log`),
    scratch: secretsFolder ? join(secretsFolder, "history") : sideFolder(dialogue),
    privateHistory: secretsFolder !== undefined,
    sandbox,
    records: recordsFolder(run.dir),
    timeoutMs: limits.timeout,
    idleMs: limits.idle,
    signal: AbortSignal.any([run.signal, recorder.overBudget, steered.signal]),
    onActivity: (activity) => {
      if (activity.type === "text") dialogue.onText?.(activity.text);
      recorder.record(activity);
    },
  }).finally(() => {
    clearInterval(listening);
    recorder.close();
    return peeking;
  });
  if (result.ending.kind === "cutoff" && result.ending.sessionGone) {
    run.apply({ type: "session", speaker: speaker.id, session: null });
  }
  return { ...result, resumed: session !== null, unpriced: !recorder.priced };
}

/** The speaker's session, if this agent can continue it here. Agents' own programs tie a session to its folder. */
export function sessionOf({ validator: { speaker, checkout } }: Dialogue, agent: AgentSettings): Session | null {
  const { session } = speaker.state();
  if (session?.agent !== agent.name || session.kind !== agent.kind) return null;
  return agent.kind === "command" || session.checkout === basename(checkout.dir) ? session : null;
}

/** Items and attempts that run side by side must not share their agent's side files. */
function sideFolder({ run, node, validator: { speaker } }: Dialogue): string {
  const isAlone = node.step.items !== "side-by-side" && speaker.attempt === undefined;
  const name = isAlone ? speaker.step.id : folderName(speaker.id);
  return join(workFolder(run.dir), "side", name);
}

function fallBack(dialogue: Dialogue): string | null {
  const { name, fallback = null } = agentOf(dialogue);
  dialogue.run.log(
    "warning",
    `Agent "${name}" is rate-limited or overloaded, so its fallback "${fallback}" takes over.`,
  );
  return fallback;
}

async function waitOut(run: Run, node: StepNode, until: string): Promise<void> {
  run.save("progress");
  run.emit({ type: "wait", step: node.id, until });
  // The wall clock goes on while the machine is suspended, and the other one when the wall clock is set back.
  const end = Date.parse(until);
  const steadyEnd = performance.now() + end - Date.now();
  for (let left; (left = Math.min(end - Date.now(), steadyEnd - performance.now())) > 0;) {
    await sleep(Math.min(200, left));
    run.checkStopped();
  }
}

/** Usage and reported writes come in floods, so they are stored together, this soon. */
const SAVE_WITHIN_MS = 100;
/** Many agents report usage as their last act; a turn that is about to end is left to do so. */
const GRACE_MS = 500;

/** Takes what an agent does during one turn into the state and the journal. */
class Recorder {
  /** The agent has said what the turn cost. */
  priced = false;
  readonly #stopper = new AbortController();
  #saving: ReturnType<typeof setTimeout> | undefined;
  #stopping: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly run: Run,
    private readonly node: StepNode,
    private readonly validator: Validator,
    private readonly agent: AgentSettings,
  ) {}

  /** Fires when the turn has taken the run beyond a budget. */
  get overBudget(): AbortSignal {
    return this.#stopper.signal;
  }

  record(activity: AgentActivity): void {
    const { run, validator: { secretsFolder }, node: { id: step } } = this;
    if (activity.type === "session") return this.#session(activity.id);
    if (activity.type === "usage") this.#usage(activity);
    else if (secretsFolder) return "detail" in activity ? run.emit({ ...activity, step, detail: "" }) : undefined;
    else if (activity.type === "file") this.#file(activity.path);
    run.emit({ ...activity, step });
  }

  /** Ends the turn's records. The caller stores the state. */
  close(): void {
    clearTimeout(this.#saving);
    clearTimeout(this.#stopping);
  }

  #session(id: string): void {
    const { run, validator: { speaker, checkout }, agent: { name, kind } } = this;
    if (speaker.state().session?.id === id) return;
    const session = { id, agent: name, kind, checkout: basename(checkout.dir), counted: UNTOUCHED.usage };
    run.persist({ type: "session", speaker: speaker.id, session });
  }

  #usage(spent: Usage): void {
    const { run, node, validator } = this;
    run.apply({ type: "usage", node, speaker: validator.speaker.id, spent });
    this.priced ||= spent.cost_usd !== null;
    if (spentBudget(run.state.usage, run.settings.limits, "beyond")) {
      this.#stopping ??= setTimeout(() => this.#stopper.abort(), GRACE_MS);
    }
    this.#saveSoon();
  }

  #file(path: string): void {
    const { run, node, validator } = this;
    const round = roundOf(nodeState(run.state, node.id));
    if (!round || round.written.includes(path) || !validator.watches(path, round)) return;
    run.apply({ type: "wrote", node, path });
    this.#saveSoon();
  }

  #saveSoon(): void {
    this.#saving ??= setTimeout(() => {
      this.#saving = undefined;
      try {
        this.run.save("progress");
      } catch {
        // The save at the turn's end meets the same fault, and reports it.
      }
    }, SAVE_WITHIN_MS);
  }
}
