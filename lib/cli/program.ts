// Every command, with its options and help. The manual page and the completions are made from this tree. A command's
// code is imported when it runs, so that `--help` does not load the engine.

import { Command } from "commander";
import manifest from "../../deno.json" with { type: "json" };
import type { Decision } from "../run/panel.ts";
import { write } from "./output.ts";

/** A commander command that also has examples and gives an exit code. */
export class Program extends Command {
  declare readonly commands: readonly Program[];
  examples: string[] = [];

  override createCommand(name?: string): Program {
    return new Program(name);
  }

  /** Sets the summary, which is also the description, and the examples. */
  about(summary: string, ...examples: string[]): this {
    return this.summary(summary).description(`${summary[0].toUpperCase()}${summary.slice(1)}.`).example(...examples);
  }

  example(...examples: string[]): this {
    this.examples = examples.map((example) => `gatehouse ${example}`);
    const heading = examples.length === 1 ? "Example:" : "Examples:";
    return this.addHelpText("after", `\n${[heading, ...this.examples].join("\n  ")}`);
  }

  /** Sets the action. It is given the global options too. */
  runs(action: (args: string[], options: never) => Promise<number>): this {
    return this.action(async () => {
      process.exitCode = await action(this.args, this.optsWithGlobals() as never);
    });
  }

  /** The subcommands that `--help` lists, without `help` itself. */
  listed(): Program[] {
    const visible = this.createHelp().visibleCommands(this);
    return this.commands.filter((command) => visible.includes(command));
  }
}

const RUN = ["--run <id>", "the run (default: the unfinished one, else the latest)"] as const;
const DETACH = ["--detach", "go on in the background, and exit at once"] as const;
const EVENTS = ["--json", "print events as JSON lines"] as const;
const YES = ["-y, --yes", "do not ask for confirmation on a terminal"] as const;

/** The whole command line. It throws a `CommanderError` where commander would print an error and exit. */
export function buildProgram(): Program {
  const program = new Program("gatehouse")
    .description(
      "Drive a coding agent through validated phases, and merge only what a person approves. " +
        "With no command, on a terminal, it lists this repository's runs.",
    )
    .example("demo", 'run "add CSV export"', "run --help")
    .option("--config <file>", "use this file in place of gatehouse.yaml")
    .option("--plain", "print lines, and not the full screen")
    .option("--ascii", "draw with ASCII only")
    .version(manifest.version, "-V, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ writeOut: write, outputError: () => {} })
    .exitOverride();

  addDeciding(program.commandsGroup("Start a run and decide:"));
  addManaging(program.commandsGroup("Follow and manage runs:"));
  addSettingUp(program.commandsGroup("Set up and check:"));

  return program.helpCommand("help [command]", "print the help of a command").action(async () => {
    if (!await (await import("./attach.ts")).showList(program.opts())) program.help({ error: true });
  });
}

function addDeciding(program: Program): void {
  program.command("run [goal...]")
    .about(
      "start a run",
      'run "add CSV export"',
      'run --express --agent claude --detach "fix the off-by-one in paging"',
    )
    .option("--goal-file <file>", "read the goal from a file, or with - from standard input")
    .option("--plan <file>", "build this plan's tasks one at a time, with Express; the goal is then optional")
    .option("--pipeline <name>", "full, express, quick, factory, recon, or the path of a pipeline")
    .option("--express", "the same as --pipeline express")
    .option("--quick", "the same as --pipeline quick")
    .option("--set <name=value>", "give a parameter of the pipeline its value (repeatable)", append)
    .option("--agent <kind>", "the default agent: a kind, or a name under agents")
    .option("--model <model>", "the default agent's model")
    .option("--base <branch>", "start from this branch, and deliver to it")
    .option("--skip-all", "pause at no checkpoint but Delivery")
    .option("--queue", "exit at once, and start the run when a place is free")
    .option("--after <run>", "queue it, to start from that run's result once it is delivered")
    .option("--dry-run", "print the phases, agents, first prompts and turns; change nothing")
    .option(...DETACH).option(...EVENTS)
    .runs(async (words, options) => (await import("./run.ts")).runCommand(words, options));
  program.command("review [branch]")
    .about("review a branch, or the work in your checkout", "review", "review origin/csv --base origin/main --report")
    .option("--base <ref>", "what the change builds on (default: the main branch)")
    .option("--goal <goal>", "what it should do; adds sealed tests and a reviewing agent")
    .option("--report", "print the evidence as Markdown, keep no run, and exit 1 if confidence is Low")
    .option("--agent <kind>", "the default agent: a kind, or a name under agents")
    .option("--model <model>", "the default agent's model")
    .option(...DETACH).option("--json", "print events as JSON lines, or with --report the panel")
    .runs(async (words, options) => (await import("./review.ts")).reviewCommand(words, options));

  decision(
    program.command("approve")
      .about(
        "accept the work at a checkpoint, and go on",
        "approve --checkpoint 1",
        "approve --merge --when-green",
        "approve --branch agent/csv --push origin",
      )
      .option("--merge", "at Delivery, merge it")
      .option("--when-green", "with --merge: if the branch has moved, merge as long as checks and tests are no worse")
      .option("--branch <name>", "at Delivery, put the commit on this new branch instead")
      .option("--push <remote>", "push that branch, and run delivery.then; with --merge, push the target")
      .option("--no-commit", "at Delivery, end the run and keep its artifacts out of git")
      .option("--commits", "make a commit for each of the plan's tasks, and one for later fixes")
      .option("-m, --message <text>", "the commit message")
      .option("--with-tests", "add the sealed tests to the commit")
      .option("--no-with-tests", "leave them out, whatever delivery.with_tests says")
      .option("--accept <risk>", "secret or unpushed: push although that would publish it (repeatable)", append)
      .option(...YES),
  );
  decision(
    program.command("modify [feedback...]")
      .about(
        "send feedback and the pending comments and answers, and review the result",
        'modify "use one table"',
        'modify --step seal "an empty file is not an error"',
      )
      .option("--step <id>", "give the feedback to this step alone"),
  );
  decision(program.command("pick <agent>").about("take another builder's attempt, and review that", "pick builder2"));

  program.command("ask <question...>")
    .about("at a checkpoint, ask the agent about its work", 'ask "why a second table?"')
    .option("--step <id>", "ask this step's agent")
    .option(...RUN)
    .runs(async (words, options) => (await import("./decide.ts")).askCommand(words, options));
  program.command("answer <id> <answer...>")
    .about("answer an agent's question, with an option's number or in words", "answer 1 2", 'answer 2 "use SQLite"')
    .option(...RUN)
    .runs(async (words, options) => (await import("./answer.ts")).answerCommand(words, options));
  program.command("steer <text...>")
    .about("tell the agent something while it works, or after a failure", 'steer "leave the parser alone"')
    .option("--step <id>", "tell this step's agent, where several are at work")
    .option(...RUN).option(...DETACH).option(...EVENTS)
    .runs(async (words, options) => (await import("./decide.ts")).steerCommand(words, options));
  program.command("comment <place> <text...>")
    .about(
      "comment on PATH, PATH:LINE or PATH:LINE-LINE, for the next modify",
      'comment src/limit.ts:12-15 "read this from the configuration"',
    )
    .option(...RUN)
    .runs(async (words, options) => (await import("./comments.ts")).commentCommand(words, options));
  program.command("comments")
    .about("list a run's comments, and what came of those that were sent", "comments", "comments --import pr.json")
    .option("--import <file>", "first add those in a forge's JSON, a linter's output or a CI log; - is standard input")
    .option("--delete <id>", "delete the comment with this number first")
    .option("--json", "print them as JSON")
    .option(...RUN)
    .runs(async (_, options) => (await import("./comments.ts")).commentsCommand(options));
  program.command("update")
    .about("merge the target branch into a waiting run; the agent resolves conflicts", "update")
    .option(...RUN).option(...DETACH).option(...EVENTS)
    .runs(async (_, options) => (await import("./decide.ts")).updateCommand(options));

  decision(program.command("skip").about("approve, and pause no more until Delivery", "skip --detach").option(...YES));
  decision(
    program.command("abort").about("discard a run and its work", "abort --run add-csv-export-3f9a1c").option(...YES),
  );
  decision(program.command("reject").about("at Delivery, discard the run and merge nothing", "reject").option(...YES));
}

/** Adds what all decisions share. The command's name is the choice. */
function decision(command: Program): void {
  const choice = command.name() as Decision["choice"];
  command.option(...RUN)
    .option("--checkpoint <n>", "refuse unless the run waits at this checkpoint")
    .option(...DETACH).option(...EVENTS)
    .runs(async (words, options) => (await import("./decide.ts")).decideCommand(choice, words, options));
}

function addManaging(program: Program): void {
  program.command("resume").about("go on after a failure, a stop or a crash", "resume")
    .option("--restore", "check out a deleted worktree again")
    .option(...RUN).option(...DETACH).option(...EVENTS)
    .runs(async (_, options) => (await import("./run.ts")).resumeCommand(options));
  program.command("attach").about("watch a run, and review its checkpoints", "attach")
    .option(...RUN).option(...EVENTS)
    .runs(async (_, options) => (await import("./attach.ts")).attachCommand(options));
  program.command("status").about("say where a run stands", "status", "status --json | jq .waiting.choices")
    .option(...RUN)
    .option("--json", "print the run's state")
    .runs(async (_, options) => (await import("./inspect.ts")).statusCommand(options));
  program.command("logs").about("print what has happened in a run", "logs -f")
    .option("-f, --follow", "go on printing until the run comes to rest")
    .option(...RUN).option(...EVENTS)
    .runs(async (_, options) => (await import("./inspect.ts")).logsCommand(options));
  program.command("diff [path...]").about("print a run's changes", "diff --stat", "diff --phase src/api | less")
    .option("--phase", "only those of the current phase")
    .option("--since", "only those since the last checkpoint that you answered")
    .option("--agent <name>", "only the attempt of this builder, where several have competed")
    .option("--stat", "a summary by file")
    .option(...RUN)
    .runs(async (paths, options) => (await import("./inspect.ts")).diffCommand(paths, options));
  program.command("stop").about("stop a run and its agent, keeping the work", "stop")
    .option(...RUN)
    .runs(async (_, options) => (await import("./manage.ts")).stopCommand(options));
  program.command("rewind").about("go back to the start of a phase", "rewind --to design && gatehouse resume")
    .requiredOption("--to <phase>", "the phase's id (required)")
    .option(...RUN)
    .runs(async (_, options) => (await import("./manage.ts")).rewindCommand(options));
  program.command("runs").about("list this repository's runs", "runs")
    .option("--all", "list those of every repository")
    .option("--json", "print their states as one array")
    .runs(async (_, options) => (await import("./inspect.ts")).runsCommand(options));
  program.command("export <file>").about("write a resting run as one file", "export /media/stick/csv.bundle")
    .option(...RUN)
    .runs(async ([file], options) => (await import("./manage.ts")).exportCommand(file, options));
  program.command("import <file>")
    .about(
      "add an exported run to this repository; nothing is run",
      "import /media/stick/csv.bundle && gatehouse attach",
    )
    .runs(async ([file], options) => (await import("./manage.ts")).importCommand(file, options));
  program.command("clean [id...]")
    .about("remove this repository's finished runs, or the runs named", "clean", "clean add-csv-export-3f9a1c")
    .option("--run <id>", "remove this run, even if it is unfinished")
    .option("--dry-run", "only say what would go")
    .runs(async (ids, options) => (await import("./manage.ts")).cleanCommand(ids, options));
}

function addSettingUp(program: Program): void {
  program.command("check [file...]")
    .about(
      "apply contracts to the current folder, with no agent",
      "check --fix",
      'check docs/design.md --heading "# Scope"',
    )
    .option("--step <id>", "only this step's contract")
    .option("--pipeline <name>", "the contracts of this pipeline")
    .option("--heading <heading>", "require this heading in the files, with no configuration (repeatable)", append)
    .option("--fix", "correct heading levels that are plainly wrong")
    .option("--no-checks", "leave out the steps' check commands")
    .option("--json", "print the findings as JSON")
    .runs(async (files, options) => (await import("./check.ts")).checkCommand(files, options));
  program.command("demo").about("see a whole run in a scratch repository, with a scripted agent", "demo")
    .option("--auto", "answer the checkpoints, even on a terminal")
    .option("--keep", "keep the scratch repository")
    .runs(async (_, options) => (await import("./demo.ts")).demoCommand(options));
  program.command("init").about("write a gatehouse.yaml for this repository", "init", "init --eject full")
    .option("--eject <pipeline>", "also copy a built-in pipeline for editing")
    .option("--force", "replace the file")
    .runs(async (_, options) => (await import("./init.ts")).initCommand(options));
  program.command("doctor").about("check git, the configuration, agents, sandbox and terminal", "doctor --probe")
    .option("--probe", "also send each agent one tiny prompt")
    .runs(async (_, options) => (await import("./doctor.ts")).doctorCommand(options));
  program.command("schema").about("print the JSON Schema of gatehouse.yaml", "schema > gatehouse.schema.json")
    .runs(async () => (await import("./init.ts")).schemaCommand());
  program.command("completions <shell>")
    .about(
      "print completions for bash, zsh or fish",
      "completions bash > ~/.local/share/bash-completion/completions/gatehouse",
    )
    .runs(async ([shell]) => (await import("./manual.ts")).completionsCommand(shell, program));
  program.command("man").about("print the manual page", "man | man -l -")
    .runs(async () => (await import("./manual.ts")).manCommand(program));

  // Only Gatehouse itself starts these two.
  program.command("engine <folder>", { hidden: true }).description(
    "Advance the run that another command has handed over.",
  )
    .runs(async ([folder], options) => (await import("./run.ts")).engineCommand(folder, options));
  program.command("demo-agent <pace>", { hidden: true }).description("Take one turn as the demo's scripted agent.")
    .runs(async ([pace]) => (await import("../demo/agent.ts")).takeScriptedTurn(Number(pace)));
}

function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
