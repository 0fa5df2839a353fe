import type { Contract, Metric } from "../contracts/contract.ts";

/** A checked step. Prompt and schema files have been read in, so it stands alone as JSON. */
export interface Step {
  /** Unique in the pipeline, and safe as a file name. */
  id: string;
  /** The name of its kind in `lib/steps/`. */
  kind: string;
  /** The agent's name; null for a kind that has no agent of its own. */
  agent: string | null;
  /** Several agents in its place. Its kind says what they do. */
  agents: string[];
  /** New tests check what it has mended. */
  recheck: boolean;
  /** The prompt's template; empty for a kind that takes no turns. */
  prompt: string;
  /** The shell command of a `run` step. */
  run: string | null;
  /** Paths or globs whose text goes into the prompt. */
  inputs: string[];
  contract: Contract;
  metrics: Metric[];
  autofix: boolean;
  /** A glob: the step runs once for each matching file. */
  for_each: string | null;
  /** The items of `for_each` run side by side. */
  parallel: boolean;
  /** A shell command that says whether the step runs. */
  when: string | null;
  /** The id of the earlier step that is asked to mend what this one finds. */
  on_fail: string | null;
}

/** Bounds on a figure. A run that breaks them pauses even after Skip remaining. */
export interface Gate {
  /** A metric's label, or one of `RUN_FIGURES`. */
  metric: string;
  min: number | null;
  max: number | null;
}

/** Steps that may end at a checkpoint. */
export interface Phase {
  id: string;
  name: string;
  checkpoint: boolean;
  steps: Step[];
  /** Its steps run side by side. */
  parallel: boolean;
  when: string | null;
  gates: Gate[];
}

/** What a run freezes when it starts. Delivery is not among the phases: it is appended to every pipeline. */
export interface Pipeline {
  /** A built-in pipeline's name, or `custom`. */
  name: string;
  phases: Phase[];
  /** The value of each parameter. */
  params: Record<string, string>;
}

/** The id of the phase that ends every run. */
export const DELIVERY = "delivery";

/** The figures that a gate can name without a step declaring them. */
export const RUN_FIGURES = ["gap_score", "flags", "low_flags", "cost_usd"];

/** Every step of the pipeline, in order. */
export function stepsOf({ phases }: Pick<Pipeline, "phases">): Step[] {
  return phases.flatMap(({ steps }) => steps);
}

/** A name for the attempt of each of a step's agents: the agent's own, with a number if it makes several. */
export function attemptNames({ agents }: Step): string[] {
  return agents.reduce<string[]>((names, agent) => {
    let name = agent;
    for (let number = 2; names.includes(name) || (name !== agent && agents.includes(name)); number++) {
      name = `${agent}-${number}`;
    }
    return [...names, name];
  }, []);
}

/** "min 1 and max 5". */
export function describeBounds({ min, max }: Gate): string {
  return [...min === null ? [] : [`min ${min}`], ...max === null ? [] : [`max ${max}`]].join(" and ");
}
