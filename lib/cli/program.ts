import { Command, CommanderError } from "commander";
import { EXIT } from "../errors.ts";
import { sanitize } from "../text/sanitize.ts";
import { commandHelp, programHelp } from "./help.ts";
import { type CommandEntry, COMMANDS, GLOBAL_OPTIONS } from "./tree.ts";

/** Parses the command line, runs the command and sets the exit code. */
export async function runProgram(args: string[], version: string): Promise<void> {
  const program = new Command("gatehouse").version(version).exitOverride()
    .configureHelp({ formatHelp: () => programHelp() + "\n" })
    .configureOutput({ outputError: (text, write) => write(sanitize(text).replace(/^error:/, "gatehouse:")) });
  for (const [flags, description] of GLOBAL_OPTIONS) program.option(flags, description);
  for (const entry of COMMANDS) addCommand(program, entry);
  try {
    if (args.every((arg) => arg === "--ascii") && await (await import("./list.ts")).showList(args.length > 0)) return;
    await program.parseAsync(args.map(asOperand), { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  }
}

function addCommand(program: Command, entry: CommandEntry): void {
  const command = program.command(entry.usage, { hidden: entry.examples.length === 0 })
    .configureHelp({ formatHelp: () => commandHelp(entry) + "\n" })
    .action(async () => {
      process.exitCode = await entry.action(command.args, command.optsWithGlobals() as never);
    });
  for (const [flags, description] of entry.options) {
    if (description.endsWith("(required)")) command.requiredOption(flags, description);
    else if (description.endsWith("(repeatable)")) command.option(flags, description, append);
    else command.option(flags, description);
  }
}

function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Feedback such as "- drop the cache" is text. No flag has a space in it, and goals and feedback are trimmed. */
function asOperand(arg: string): string {
  return /^-[^=\s]*\s/.test(arg) ? ` ${arg}` : arg;
}
