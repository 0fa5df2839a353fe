import { Command, CommanderError } from "commander";
import manifest from "../../deno.json" with { type: "json" };
import { EXIT, GatehouseError, UsageError } from "../errors.ts";
import { optimiseAfterStartUp } from "../system/runtime_hints.ts";
import { GROUPS, PUBLIC_COMMANDS } from "./commands.ts";
import { complain } from "./output.ts";
import { type CommandEntry, DESCRIPTION, GLOBAL_OPTIONS, nameOf, unknownCommand, wrongArguments } from "./usage.ts";

/** Runs one command line and sets the exit code. Whatever goes wrong, the person sees a message and no stack trace. */
export async function main(args: string[]): Promise<void> {
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });
  optimiseAfterStartUp();
  await runProgram(args).catch(fail);
}

function fail(error: unknown): void {
  process.exitCode = error instanceof GatehouseError ? error.exitCode : EXIT.failed;
  complain(error);
}

/** Parses the command line, runs the command and sets the exit code. */
export async function runProgram(args: string[]): Promise<void> {
  const program = buildProgram();
  try {
    await program.parseAsync(args.map(asOperand), { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return;
    if (error.code === "commander.help") return void (process.exitCode = EXIT.usage);
    const [word = "-"] = program.args;
    const command = program.commands.find((command) => command.name() === word);
    if (!command && !word.startsWith("-")) throw new UsageError(unknownCommand(word, PUBLIC_COMMANDS));
    const entry = PUBLIC_COMMANDS.find((entry) => nameOf(entry) === word);
    throw new UsageError(wrongArguments(error, entry, command?.args ?? []));
  }
}

function buildProgram(): Command {
  const program = new Command("gatehouse").description(DESCRIPTION).exitOverride().allowExcessArguments()
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    // None of these touches `process.stdout`, whose first use would add a sixth to the time of `--help`.
    .configureOutput({
      writeOut: (text) => console.log("%s", text.replace(/\n$/, "")),
      getOutHelpWidth: () => 80,
      getOutHasColors: () => false,
      outputError: () => {},
    })
    .addHelpText("after", examplesText(["demo", 'run "add CSV export"', "run --help"]))
    .action(async () => {
      if (program.args.length > 0) throw new UsageError(unknownCommand(program.args[0], PUBLIC_COMMANDS));
      const { showList } = await import("./attach.ts");
      if (!await showList(program.opts())) program.help({ error: true });
    });
  for (const [flags, description] of GLOBAL_OPTIONS) program.option(flags, description);
  program.version(manifest.version, "-V, --version", "print the version").helpOption("-h, --help", "print this help");
  for (const [heading, entries] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const entry of entries) addCommand(program, entry);
  }
  return program.helpCommand("help [command]", "print the help of a command");
}

function addCommand(program: Command, entry: CommandEntry): void {
  const { usage, summary, options, examples, hidden } = entry;
  const command = program.command(usage, { hidden }).allowExcessArguments(false)
    .summary(summary).description(`${summary[0].toUpperCase()}${summary.slice(1)}.`)
    .addHelpText("after", examplesText(examples))
    .action(async () => {
      process.exitCode = await entry.action(command.args, command.optsWithGlobals() as never, PUBLIC_COMMANDS);
    });
  for (const [flags, description] of options) {
    if (description.endsWith("(required)")) command.requiredOption(flags, description);
    else if (description.endsWith("(repeatable)")) command.option(flags, description, append);
    else command.option(flags, description);
  }
}

function examplesText(examples: string[]): string {
  const heading = examples.length === 1 ? "Example:" : "Examples:";
  return ["", heading, ...examples.map((example) => `  gatehouse ${example}`)].join("\n");
}

function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Feedback such as "- drop the cache" is text. No flag has a space in it, and goals and feedback are trimmed. */
function asOperand(arg: string): string {
  return /^-[^=\s]*\s/.test(arg) ? ` ${arg}` : arg;
}
