// What the reader of each format gives back.

import { UsageError } from "../errors.ts";

const MAX_TASKS = 500;

/** Replaces the text from offset `first` to offset `last`, both included. Each must hold a printable ASCII character. */
export interface Edit {
  first: number;
  last: number;
  text: string;
}

/** A task as its format has it. */
export interface PlanEntry {
  /** Its id, or its title without the number. Two entries may have the same. */
  name: string;
  title: string;
  text: string;
  done: boolean;
  /** The edits that mark it done, in the order of the text. */
  ticks(): Edit[];
}

/** A plan's entries in the order to build, and its text outside them. */
export interface PlanEntries {
  context: string;
  entries: PlanEntry[];
  /** Whether they are only boxes somewhere in a longer document, which does not call them tasks. */
  incidental?: boolean;
}

/** Refuses a plan with too many tasks. Readers call it before they do any work for each task. */
export function checkCount(path: string, tasks: number): void {
  if (tasks <= MAX_TASKS) return;
  throw new UsageError(`${path} has ${tasks} tasks, and the limit is ${MAX_TASKS}; split it into several plans`);
}
