import { posix } from "node:path";
import type { Contract, Metric } from "../contracts/contract.ts";
import { escapeGlob } from "../contracts/glob.ts";
import { spliceVariables } from "./shell_text.ts";
import type { StepNode } from "./tree.ts";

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
  /** The values of the keys that only its kind takes. */
  options: Record<string, unknown>;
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
  /** The plan whose tasks it builds, one at a time. */
  tasks?: TaskSource;
  /** A shell command that says whether the step runs. */
  when: string | null;
  /** The id of the earlier step that is asked to fix what this one finds. */
  on_fail: string | null;
}

/** Where a step's tasks are. */
export interface TaskSource {
  /** In the run's worktree. */
  path: string;
  /** One of a Taskmaster file's lists. */
  tag?: string;
  /** An earlier step writes the file, and may leave the work undivided. */
  is_optional?: boolean;
  /** The uncommitted file in the person's checkout that `path` is a copy of. */
  original?: string;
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

const PLACEHOLDER = /\{\{\s*(goal|item|item_name|item_stem|params\.[\w-]+)\s*\}\}/g;

/** The value of each placeholder, by its name: `goal`, `item`, `params.area`, and so on. */
export type Values = Record<string, string>;

/** `template` with its placeholders replaced, in one pass: a value is never read as a template. */
export function fill(template: string, values: Values): string {
  return template.replace(PLACEHOLDER, (whole, name: string) => values[name] ?? whole);
}

/** The placeholders' values for one file of `for_each`: its path, its name, and its name without the extension. */
export function itemValues(item: string): Values {
  const { base, name } = posix.parse(item);
  return { item, item_name: base, item_stem: name };
}

/** `step` with one item filled into its paths. Its prompt and commands stay templates. */
export function forItem(step: Step, item: string): Step {
  const values = Object.fromEntries(Object.entries(itemValues(item)).map(([name, text]) => [name, escapeGlob(text)]));
  const path = (template: string): string => fill(template, values);
  const { artifacts, writes, checks } = step.contract;
  return {
    ...step,
    inputs: step.inputs.map(path),
    metrics: step.metrics.map((metric) => ({ ...metric, path: path(metric.path) })),
    contract: {
      artifacts: artifacts.map((artifact) => ({ ...artifact, path: path(artifact.path) })),
      ...writes && { writes: writes.map(path) },
      checks,
    },
  };
}

/** The placeholders' values for parameters. */
export function paramValues(params: Record<string, string>): Values {
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [`params.${name}`, value]));
}

/** The environment variable that holds a placeholder's value: `GATEHOUSE_PARAM_AREA` for `params.area`. */
export function variableFor(name: string): string {
  return `GATEHOUSE_${name.replace(/^params\./, "param_").replaceAll("-", "_").toUpperCase()}`;
}

/** The environment variables that hold these values. */
export function variablesOf(values: Values): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [variableFor(name), value]));
}

/** A shell command with each placeholder turned into a quoted reference to its variable. Unknown parameters stay text. */
export function shellTemplate(command: string, params: Record<string, unknown> = {}): string {
  const names = ["goal", "item", "item_name", "item_stem", ...Object.keys(params).map((name) => `params\\.${name}`)];
  return spliceVariables(command, new RegExp(`\\{\\{\\s*(${names.join("|")})\\s*\\}\\}`, "g"), variableFor);
}

/** The placeholders that `template` uses. */
export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name]) => name);
}

/** The definition of a node's step, with its item filled into its paths, and with the agent of its attempt. */
export function stepOf(pipeline: Pipeline, { phase, step: { id, attempts }, item, attempt }: StepNode): Step {
  const written = pipeline.phases.find((other) => other.id === phase.id)?.steps.find((other) => other.id === id);
  if (!written) throw new Error(`the run's plan has no step "${id}"`);
  const step = attempt === undefined ? written : { ...written, agent: written.agents[attempts.indexOf(attempt)] };
  return item === null ? step : forItem(step, item);
}
