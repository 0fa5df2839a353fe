/** What a step is to the others. It decides what becomes of the step when earlier work is revised. */
export type Role =
  /** An agent writes the run's files. It takes feedback, and brings its work in line with a revision. */
  | "author"
  /** An agent works apart from the run's files. It takes feedback only when it is named. */
  | "aside"
  /** It simply runs again. */
  | "command"
  /** It forms a result from the files, and starts again from nothing. */
  | "judge";

/** All that the core knows of a step. */
export interface PlannedStep {
  id: string;
  role: Role;
  /** How the items of its `for_each` run; null if it has none. */
  items: "in-order" | "side-by-side" | null;
  /** The names of the attempts that its agents make side by side; none if one agent does its work. */
  attempts: string[];
  /** Only the best of its attempts goes on. Otherwise they all count. */
  contest: boolean;
  onFail: string | null;
  /** The earlier steps that it depends on, where one of the two works apart from the run's files. */
  needs: string[];
  /** It may start while the step before it is at work. */
  early: boolean;
  /** Its changes only serve what it `needs`, so they are undone when that is revised. */
  undoable: boolean;
}

/** All that the core knows of a phase. */
export interface PlannedPhase {
  id: string;
  /** The number of its checkpoint; null if it has none. */
  checkpoint: number | null;
  parallel: boolean;
  gated: boolean;
  steps: PlannedStep[];
}

/** The shape of a pipeline, and the limits on how it is run. Delivery is the last phase, and has no steps. */
export interface Plan {
  phases: PlannedPhase[];
  limits: { parallel: number; rework: number };
}
