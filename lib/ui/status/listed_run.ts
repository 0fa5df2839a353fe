import type { DiffStat } from "../../git/changes.ts";
import type { Outlook } from "../../run/outlook.ts";
import type { RunStatus } from "../../run/status.ts";

/** A run in a list. One that waits may also have the size of its change, and how that would merge. */
export type ListedRun = RunStatus & { size?: DiffStat; outlook?: Outlook };
