import { oneLine } from "../text/sanitize.ts";
import { suggest } from "../text/suggest.ts";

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

/** Words that other tools use, and what does that here. */
const SYNONYMS = new Map([
  ["merge", "approve --merge"],
  ["list", "runs"],
  ["ls", "runs"],
  ["start", "run"],
  ["continue", "resume"],
  ["cancel", "stop"],
  ["version", "--version"],
]);

/** What to say of a first word that names no command. */
export function unknownCommand(word: string, commands: CommandEntry[]): string {
  const unknown = `unknown command '${oneLine(word)}'`;
  if (/\s/.test(word.trim())) return `${unknown}. To make that the goal of a run, put "run" before it.`;
  const meant = SYNONYMS.get(word) ?? suggest(word, commands.map(nameOf));
  return `${unknown}${meant === undefined ? "" : ` (did you mean "${meant}"?)`}. See: gatehouse --help`;
}

/** The parser's complaint about a command's arguments, on one line and with what to do next. */
export function wrongArguments(
  { code, message }: { code: string; message: string },
  entry: CommandEntry | undefined,
  operands: readonly string[],
): string {
  const fact = message.replace(/^error: /, "").replace(/\n\(Did you mean (.*)\?\)$/, " (did you mean $1?)");
  if (!entry) return `${fact}. See: gatehouse --help`;
  const [name, ...expected] = entry.usage.split(" ");
  const see = `See: gatehouse ${name} --help`;
  if (code === "commander.missingArgument" || code === "commander.missingMandatoryOptionValue") {
    return `${fact}. For example: gatehouse ${entry.examples[0]}`;
  }
  if (code !== "commander.excessArguments") return `${fact}. ${see}`;
  const extra = operands[expected.length];
  const takes = (flag: string): boolean => entry.options.some(([flags]) => flags.startsWith(flag));
  const hint = /^\d+$/.test(extra) && takes("--checkpoint")
    ? "A checkpoint is named with --checkpoint N. "
    : takes("--run")
    ? "A run is chosen with --run ID. "
    : "";
  return `unexpected argument '${oneLine(extra)}'. ${hint}${see}`;
}
