/**
 * An option's flags, what it does, and the values that a shell should offer for it. A description that ends in
 * "(required)" or "(repeatable)" also makes the option so.
 */
export type OptionEntry = [flags: string, description: string, values?: string[]];

/** One command. The parser, help, completions and the manual page are all made from this. */
export interface CommandEntry {
  /** Its name, then its arguments. */
  usage: string;
  summary: string;
  options: OptionEntry[];
  /** The words that a shell should offer as its argument. */
  operands?: string[];
  examples: string[];
  /** Set on a command that only Gatehouse itself runs. */
  hidden?: boolean;
  /** Loads the command's file and runs it. `all` is every public command. Gives the exit code. */
  action(args: string[], options: never, all: CommandEntry[]): Promise<number>;
}

/** What Gatehouse is, and what it does when it is given no command. */
export const DESCRIPTION = "Drive a coding agent through validated phases, and merge only what a person approves. " +
  "With no command, on a terminal, it lists this repository's runs.";

/** The options that every command takes. */
export const GLOBAL_OPTIONS: OptionEntry[] = [
  ["--config <file>", "use this file in place of gatehouse.yaml"],
  ["--plain", "print lines, and not the full screen"],
  ["--ascii", "draw with ASCII only"],
];

/** The word that calls a command. */
export function nameOf({ usage }: CommandEntry): string {
  return usage.split(" ")[0];
}
