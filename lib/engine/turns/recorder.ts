import { basename } from "node:path";
import type { AgentSettings } from "../../agents/settings.ts";
import type { AgentActivity, Usage } from "../../agents/turn.ts";
import { spentBudget } from "../../run/budget.ts";
import { roundOf, UNTOUCHED } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import type { StepNode } from "../../run/tree.ts";
import type { Site } from "../../steps/shared/context.ts";
import type { Run } from "../run.ts";

/** Usage and reported writes come in floods, so they are stored together, this soon. */
const SAVE_WITHIN_MS = 100;
/** Many agents report usage as their last act; a turn that is about to end is left to do so. */
const GRACE_MS = 500;

/** Takes what an agent does during one turn into the state and the journal. */
export class Recorder {
  /** The agent has said what the turn cost. */
  priced = false;
  readonly #stopper = new AbortController();
  #saving: ReturnType<typeof setTimeout> | undefined;
  #stopping: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly run: Run,
    private readonly node: StepNode,
    private readonly site: Site,
    private readonly agent: AgentSettings,
  ) {}

  /** Fires when the turn has taken the run beyond a budget. */
  get overBudget(): AbortSignal {
    return this.#stopper.signal;
  }

  record(activity: AgentActivity): void {
    const { run, site: { secretsFolder }, node: { id: step } } = this;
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
    const { run, site: { speaker, checkout }, agent: { name, kind } } = this;
    if (speaker.state().session?.id === id) return;
    const session = { id, agent: name, kind, checkout: basename(checkout.dir), counted: UNTOUCHED.usage };
    run.record({ type: "session", speaker: speaker.id, session });
  }

  #usage(spent: Usage): void {
    const { run, node, site } = this;
    run.note({ type: "usage", node, speaker: site.speaker.id, spent });
    this.priced ||= spent.cost_usd !== null;
    if (spentBudget(run.state.usage, run.settings.limits, "beyond")) {
      this.#stopping ??= setTimeout(() => this.#stopper.abort(), GRACE_MS);
    }
    this.#saveSoon();
  }

  #file(path: string): void {
    const { run, node, site } = this;
    const round = roundOf(nodeState(run.state, node.id));
    if (!round || round.written.includes(path) || !site.watches(path, round)) return;
    run.note({ type: "wrote", node, path });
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
