import type { CommandEntry } from "../usage/entry.ts";
import { DECIDING } from "./deciding.ts";
import { MANAGING } from "./managing.ts";
import { SETTING_UP } from "./setting_up.ts";

/** The commands under the headings of `--help`. A new command is an entry in one group and a file in `commands/`. */
export const GROUPS: Record<string, CommandEntry[]> = {
  "Start a run and decide:": DECIDING,
  "Follow and manage runs:": MANAGING,
  "Set up and check:": SETTING_UP,
};

/** The commands that a person may use, in the order of `--help`. */
export const PUBLIC_COMMANDS: CommandEntry[] = Object.values(GROUPS).flat().filter((entry) => !entry.hidden);
