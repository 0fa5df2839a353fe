import { type CommandEntry, DESCRIPTION, GLOBAL_OPTIONS, publicCommands } from "./tree.ts";

type Terms = [term: string, meaning: string][];

const COLUMNS = 80;
const EXAMPLES = ["demo", 'run "add CSV export"', "run --help"];
const HELP: Terms = [["-h, --help", "print this help"]];

/** The help that these arguments ask for, if that is all they do. Answering here saves loading the parser. */
export function helpAskedFor(args: string[]): string | null {
  if (args.at(-1) !== "--help") return null;
  if (args.length === 1) return programHelp();
  const entry = args.length === 2 && publicCommands().find(({ name }) => name === args[0]);
  return entry ? commandHelp(entry) : null;
}

/** What `gatehouse --help` prints. */
export function programHelp(): string {
  return [
    "Usage: gatehouse [options] [command]",
    fold(`${DESCRIPTION} With no command, on a terminal, it lists this repository's runs.`, 0),
    section("Commands", publicCommands().map(({ name, summary }) => [name, summary])),
    section("Options", [...GLOBAL_OPTIONS, ["-V, --version", "print the version"], ...HELP]),
    examples(EXAMPLES),
  ].join("\n\n");
}

/** What a command's `--help` prints. */
export function commandHelp(entry: CommandEntry): string {
  return [
    `Usage: gatehouse ${entry.usage} [options]`,
    fold(`${entry.summary[0].toUpperCase()}${entry.summary.slice(1)}.`, 0),
    section("Options", [...entry.options, ...GLOBAL_OPTIONS, ...HELP]),
    examples(entry.examples),
  ].join("\n\n");
}

function section(title: string, terms: Terms): string {
  const indent = Math.max(...terms.map(([term]) => term.length)) + 4;
  return [`${title}:`, ...terms.map(([term, meaning]) => `  ${term}`.padEnd(indent) + fold(meaning, indent))].join(
    "\n",
  );
}

function examples(lines: string[]): string {
  return [lines.length === 1 ? "Example:" : "Examples:", ...lines.map((line) => `  gatehouse ${line}`)].join("\n");
}

/** Breaks ASCII text that starts at column `indent` into lines that all do. */
function fold(text: string, indent: number): string {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.length - 1;
    if (last >= 0 && indent + lines[last].length + word.length < COLUMNS) lines[last] += ` ${word}`;
    else lines.push(word);
  }
  return lines.join("\n" + " ".repeat(indent));
}
