import { Command, CommanderError } from "commander";
import { EXIT, UsageError } from "../errors.ts";
import { commandHelp, programHelp } from "./usage/help.ts";
import { type CommandEntry, COMMANDS, GLOBAL_OPTIONS } from "./usage/tree.ts";

/** Parses the command line, runs the command and sets the exit code. */
export async function runProgram(args: string[], version: string): Promise<void> {
  const program = new Command("gatehouse").version(version).exitOverride().helpCommand(true).allowExcessArguments()
    .configureHelp({ formatHelp: () => programHelp() + "\n" })
    .configureOutput({ outputError: () => {} })
    .action(async () => {
      if (program.args.length > 0) {
        throw new UsageError((await import("./usage/misuse.ts")).unknownCommand(program.args[0]));
      }
      if (!await (await import("./commands/list.ts")).showList(program.opts())) program.help({ error: true });
    });
  for (const [flags, description] of GLOBAL_OPTIONS) program.option(flags, description);
  for (const entry of COMMANDS) addCommand(program, entry);
  try {
    await program.parseAsync(args.map(asOperand), { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return;
    if (error.code === "commander.help") return void (process.exitCode = EXIT.usage);
    const { unknownCommand, wrongArguments } = await import("./usage/misuse.ts");
    const [word = "-"] = program.args;
    const index = program.commands.findIndex((command) => command.name() === word);
    if (index < 0 && !word.startsWith("-")) throw new UsageError(unknownCommand(word));
    throw new UsageError(wrongArguments(error, COMMANDS[index], program.commands[index]?.args ?? []));
  }
}

function addCommand(program: Command, entry: CommandEntry): void {
  const command = program.command(entry.usage, { hidden: entry.examples.length === 0 }).allowExcessArguments(false)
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
