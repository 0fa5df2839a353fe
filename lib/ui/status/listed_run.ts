import type { DiffStat } from "../../git/changes.ts";
import type { RunStatus } from "../../run/status.ts";

/** A run in a list. One that waits may also have the size of its change, and `delivery.outlook` at any checkpoint. */
export type ListedRun = RunStatus & { size?: DiffStat };
