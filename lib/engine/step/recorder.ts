import type { AgentSettings } from "../../agents/settings.ts";
import type { Activity } from "../../agents/turn.ts";
import { matches } from "../../contracts/glob.ts";
import type { Round } from "../../store/state.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { addUsage, spentBudget } from "./budget.ts";
import type { Site } from "./site.ts";

/** Usage and reported writes come in floods, so they are stored together, this soon. */
const SAVE_WITHIN_MS = 100;
/** Many agents report usage as their last act; a turn that is about to end is left to do so. */
const GRACE_MS = 500;

/** Takes what an agent does during one turn into the state and the journal. */
export class Recorder {
  readonly #stopper = new AbortController();
  #saving: ReturnType<typeof setTimeout> | undefined;
  #stopping: ReturnType<typeof setTimeout> | undefined;
  #priced = false;

  constructor(
    private readonly run: Run,
    private readonly assignment: Assignment,
    private readonly site: Site,
    private readonly round: Round,
    private readonly agent: AgentSettings,
  ) {}

  /** Fires when the turn has taken the run beyond a budget. */
  get overBudget(): AbortSignal {
    return this.#stopper.signal;
  }

  record(activity: Activity): void {
    const { run, site: { sealed }, assignment: { label: step } } = this;
    if (activity.type === "session") return this.#session(activity.id);
    if (activity.type === "usage") this.#usage(activity);
    else if (sealed) return activity.type === "tool" ? run.emit({ ...activity, step, detail: "" }) : undefined;
    else if (activity.type === "file") this.#file(activity.path);
    run.emit({ ...activity, step });
  }

  /** Ends the turn's records. The caller stores the state. */
  close(): void {
    clearTimeout(this.#saving);
    clearTimeout(this.#stopping);
    if (!this.#priced) this.run.state.usage.unpriced_turns++;
  }

  #session(id: string): void {
    const { task } = this.site.speaker;
    const { name, kind } = this.agent;
    if (task.session?.id === id && task.session.agent === name) return;
    task.session = { id, agent: name, kind, counted: { input_tokens: 0, output_tokens: 0, cost_usd: null } };
    this.run.save("session");
  }

  #usage(spent: Extract<Activity, { type: "usage" }>): void {
    const { state, settings } = this.run;
    const { session } = this.site.speaker.task;
    addUsage(state.usage, spent);
    if (session?.agent === this.agent.name) addUsage(session.counted, spent);
    this.#priced ||= spent.cost_usd !== null;
    if (spentBudget(state.usage, settings.limits, "beyond")) {
      this.#stopping ??= setTimeout(() => this.#stopper.abort(), GRACE_MS);
    }
    this.#saveSoon();
  }

  #file(path: string): void {
    const { run: { state }, assignment: { spec, task }, round } = this;
    // What a check once left behind becomes work when the agent writes it.
    if (state.byproducts.includes(path)) state.byproducts = state.byproducts.filter((other) => other !== path);
    const isArtifact = spec.contract.artifacts.some((artifact) => matches(artifact.path, path));
    if (!isArtifact && (spec.kind === "agent" || round.written.length > 0)) return;
    for (const { written } of [task, round]) if (!written.includes(path)) written.push(path);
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
