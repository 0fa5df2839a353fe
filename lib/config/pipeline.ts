import type { Contract, Metric } from "../contracts/contract.ts";

/** `agent` and `run` steps are the person's own; the others are named by `uses`. */
export type StepKind = "agent" | "run" | "seal" | "build" | "validate" | "harden";

/** A checked step. Prompt and schema files have been read in, so it stands alone as JSON. */
export interface Step {
  /** Unique in the pipeline, and safe as a file name. */
  id: string;
  kind: StepKind;
  /** The agent's name; null for `run`, `validate` and `harden` (which continues the builder's session). */
  agent: string | null;
  /** The prompt template. `seal`, `build` and `harden` have a built-in one by default; `run` and `validate` none. */
  prompt: string;
  /** The shell command of a `run` step. */
  run: string | null;
  /** Paths or globs whose text goes into the prompt. */
  inputs: string[];
  /** For `build`, this includes `.gatehouse/BUILD.md`. */
  contract: Contract;
  metrics: Metric[];
  autofix: boolean;
  /** A glob: the step runs once for each matching file. */
  for_each: string | null;
}

/** Steps that run in order and may end at a checkpoint. */
export interface Phase {
  id: string;
  name: string;
  checkpoint: boolean;
  steps: Step[];
}

/** What a run freezes when it starts. Delivery is not among the phases: the engine appends it. */
export interface Pipeline {
  /** `full`, `express`, `recon` or `custom`. */
  name: string;
  phases: Phase[];
}

/** The id of the phase that ends every run. */
export const DELIVERY = "delivery";
