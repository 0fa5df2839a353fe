import { CommanderError } from "commander";
import { EXIT, GatehouseError, UsageError } from "../errors.ts";
import { suggest } from "../text/format.ts";
import { oneLine } from "../text/sanitize.ts";
import { complain } from "./output.ts";
import { buildProgram, type Program } from "./program.ts";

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

/** Runs one command line and sets the exit code. Whatever goes wrong, the person sees a message and no stack trace. */
export async function main(args: string[]): Promise<void> {
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });
  const program = buildProgram();
  try {
    await program.parseAsync(args.map(asOperand), { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) fail(error);
    else if (error.exitCode === 0) return;
    else if (error.code === "commander.help") process.exitCode = EXIT.usage;
    else fail(new UsageError(explainMisuse(program, error)));
  }
}

function fail(error: unknown): void {
  process.exitCode = error instanceof GatehouseError ? error.exitCode : EXIT.failed;
  complain(error);
}

/** Keeps text such as "- drop the cache" from being read as a flag. The space that this adds is trimmed later. */
function asOperand(arg: string): string {
  return /^-[^=\s]*\s/.test(arg) ? ` ${arg}` : arg;
}

/** Commander's error on one line, with what to do next. */
function explainMisuse(program: Program, { code, message }: CommanderError): string {
  const [word = "-"] = program.args;
  const command = program.commands.find((command) => command.name() === word);
  if (!command && !word.startsWith("-")) return unknownCommand(program, word);

  const fact = message.replace(/^error: /, "").replace(/\n\(Did you mean (.*)\?\)$/, " (did you mean $1?)");
  if (!command || !program.listed().includes(command)) return `${fact}. See: gatehouse --help`;
  if (code === "commander.missingArgument" || code === "commander.missingMandatoryOptionValue") {
    return `${fact}. For example: ${command.examples[0]}`;
  }
  const see = `See: gatehouse ${word} --help`;
  if (code !== "commander.excessArguments") return `${fact}. ${see}`;

  const extra = command.args[command.registeredArguments.length];
  const takes = (flag: string): boolean => command.options.some(({ long }) => long === flag);
  const hint = /^\d+$/.test(extra) && takes("--checkpoint")
    ? "A checkpoint is named with --checkpoint N. "
    : takes("--run")
    ? "A run is chosen with --run ID. "
    : "";
  return `unexpected argument '${oneLine(extra)}'. ${hint}${see}`;
}

function unknownCommand(program: Program, word: string): string {
  const unknown = `unknown command '${oneLine(word)}'`;
  if (/\s/.test(word.trim())) return `${unknown}. To make that the goal of a run, put "run" before it.`;
  const meant = SYNONYMS.get(word) ?? suggest(word, program.listed().map((command) => command.name()));
  return `${unknown}${meant === undefined ? "" : ` (did you mean "${meant}"?)`}. See: gatehouse --help`;
}
