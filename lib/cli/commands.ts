import type { Decision } from "../run/panel.ts";
import type { CommandEntry, OptionEntry } from "./usage.ts";

/** The built-in pipelines, for a shell to offer. */
export const PIPELINES = ["full", "express", "quick", "factory", "recon"];

/** The kinds of agent, for a shell to offer. */
export const AGENTS = ["opencode", "claude", "codex", "copilot", "gemini"];

/** Chooses the run that a command is about. */
export const RUN: OptionEntry = ["--run <id>", "the run (default: the unfinished one, else the latest)"];

/** For a command that prints a run's events. */
export const EVENTS: OptionEntry = ["--json", "print events as JSON lines"];

/** For a command that sets a run to work. */
export const FRONT: OptionEntry[] = [["--detach", "go on in the background, and exit at once"], EVENTS];

/** For a command that cannot be undone. */
export const YES: OptionEntry = ["-y, --yes", "do not ask for confirmation on a terminal"];

function decision(
  choice: Decision["choice"],
  summary: string,
  options: OptionEntry[],
  examples: string[],
): CommandEntry {
  return {
    usage: choice === "modify" ? "modify [feedback...]" : choice === "pick" ? "pick <agent>" : choice,
    summary,
    options: [...options, RUN, ["--checkpoint <n>", "refuse unless the run waits at this checkpoint"], ...FRONT],
    examples,
    action: async (words, given) => (await import("./decide.ts")).decideCommand(choice, words, given),
  };
}

/** The commands that start a run and answer its checkpoints. */
export const DECIDING: CommandEntry[] = [
  {
    usage: "run [goal...]",
    summary: "start a run",
    options: [
      ["--goal-file <file>", "read the goal from a file, or with - from standard input"],
      ["--pipeline <name>", "full, express, quick, factory, recon, or the path of a pipeline", PIPELINES],
      ["--express", "the same as --pipeline express"],
      ["--quick", "the same as --pipeline quick"],
      ["--set <name=value>", "give a parameter of the pipeline its value (repeatable)"],
      ["--agent <kind>", "the default agent: a kind, or a name under agents", AGENTS],
      ["--model <model>", "the default agent's model"],
      ["--skip-all", "pause at no checkpoint but Delivery"],
      ["--queue", "exit at once, and start the run when a place is free"],
      ["--after <run>", "queue it, to start from that run's result once it is delivered"],
      ["--dry-run", "print the phases, agents, first prompts and turns; change nothing"],
      ...FRONT,
    ],
    examples: ['run "add CSV export"', 'run --express --agent claude --detach "fix the off-by-one in paging"'],
    action: async (words, options) => (await import("./run.ts")).runCommand(words, options),
  },
  decision("approve", "accept the work at a checkpoint, and go on", [
    ["--merge", "at Delivery, merge it"],
    ["--when-green", "with --merge: if the branch has moved, merge as long as checks and tests are no worse"],
    ["--branch <name>", "at Delivery, put the commit on this new branch instead"],
    ["--push <remote>", "push that branch, and run delivery.then"],
    ["-m, --message <text>", "the commit message"],
    ["--with-tests", "add the sealed tests to the commit"],
    YES,
  ], ["approve --checkpoint 1", "approve --merge --when-green", "approve --branch agent/csv --push origin"]),
  decision(
    "modify",
    "send feedback and the pending comments, and review the result",
    [["--step <id>", "give the feedback to this step alone"]],
    [
      'modify "use one table"',
      'modify --step seal "an empty file is not an error"',
    ],
  ),
  decision("pick", "take another builder's attempt, and review that", [], ["pick builder2"]),
  {
    usage: "ask <question...>",
    summary: "at a checkpoint, ask the agent about its work",
    options: [["--step <id>", "ask this step's agent"], RUN],
    examples: ['ask "why a second table?"'],
    action: async (words, options) => (await import("./decide.ts")).askCommand(words, options),
  },
  {
    usage: "steer <text...>",
    summary: "tell the agent something while it works, or after a failure",
    options: [["--step <id>", "tell this step's agent, where several are at work"], RUN, ...FRONT],
    examples: ['steer "leave the parser alone"'],
    action: async (words, options) => (await import("./decide.ts")).steerCommand(words, options),
  },
  {
    usage: "comment <place> <text...>",
    summary: "comment on PATH, PATH:LINE or PATH:LINE-LINE, for the next modify",
    options: [RUN],
    examples: ['comment src/limit.ts:12-15 "read this from the configuration"'],
    action: async (words, options) => (await import("./comments.ts")).commentCommand(words, options),
  },
  {
    usage: "comments",
    summary: "list a run's comments, and what came of those that were sent",
    options: [["--delete <id>", "delete the comment with this number first"], ["--json", "print them as JSON"], RUN],
    examples: ["comments", "comments --delete 2"],
    action: async (_, options) => (await import("./comments.ts")).commentsCommand(options),
  },
  {
    usage: "update",
    summary: "merge the target branch into a waiting run; the agent resolves conflicts",
    options: [RUN, ...FRONT],
    examples: ["update"],
    action: async (_words, options) => (await import("./decide.ts")).updateCommand(options),
  },
  decision("skip", "approve, and pause no more until Delivery", [YES], ["skip --detach"]),
  decision("abort", "discard a run and its work", [YES], ["abort --run add-csv-export-3f9a1c"]),
  decision("reject", "at Delivery, discard the run and merge nothing", [YES], ["reject"]),
];

/** The commands that follow runs and look after them. */
export const MANAGING: CommandEntry[] = [
  {
    usage: "resume",
    summary: "go on after a failure, a stop or a crash",
    options: [["--restore", "check out a deleted worktree again"], RUN, ...FRONT],
    examples: ["resume"],
    action: async (_, options) => (await import("./run.ts")).resumeCommand(options),
  },
  {
    usage: "attach",
    summary: "watch a run, and review its checkpoints",
    options: [RUN, EVENTS],
    examples: ["attach"],
    action: async (_, options) => (await import("./attach.ts")).attachCommand(options),
  },
  {
    usage: "status",
    summary: "say where a run stands",
    options: [RUN, ["--json", "print the run's state"]],
    examples: ["status", "status --json | jq .waiting.choices"],
    action: async (_, options) => (await import("./inspect.ts")).statusCommand(options),
  },
  {
    usage: "logs",
    summary: "print what has happened in a run",
    options: [["-f, --follow", "go on printing until the run comes to rest"], RUN, EVENTS],
    examples: ["logs -f"],
    action: async (_, options) => (await import("./inspect.ts")).logsCommand(options),
  },
  {
    usage: "diff [path...]",
    summary: "print a run's changes",
    options: [
      ["--phase", "only those of the current phase"],
      ["--since", "only those since the last checkpoint that you answered"],
      ["--agent <name>", "only the attempt of this builder, where several have competed"],
      ["--stat", "a summary by file"],
      RUN,
    ],
    examples: ["diff --stat", "diff --phase src/api | less"],
    action: async (paths, options) => (await import("./inspect.ts")).diffCommand(paths, options),
  },
  {
    usage: "stop",
    summary: "stop a run and its agent, keeping the work",
    options: [RUN],
    examples: ["stop"],
    action: async (_, options) => (await import("./manage.ts")).stopCommand(options),
  },
  {
    usage: "rewind",
    summary: "go back to the start of a phase",
    options: [["--to <phase>", "the phase's id (required)"], RUN],
    examples: ["rewind --to design && gatehouse resume"],
    action: async (_, options) => (await import("./manage.ts")).rewindCommand(options),
  },
  {
    usage: "runs",
    summary: "list this repository's runs",
    options: [["--all", "list those of every repository"], ["--json", "print their states as one array"]],
    examples: ["runs"],
    action: async (_, options) => (await import("./inspect.ts")).runsCommand(options),
  },
  {
    usage: "export <file>",
    summary: "write a resting run as one file",
    options: [RUN],
    examples: ["export /media/stick/csv.bundle"],
    action: async ([file], options) => (await import("./manage.ts")).exportCommand(file, options),
  },
  {
    usage: "import <file>",
    summary: "add an exported run to this repository; nothing is run",
    options: [],
    examples: ["import /media/stick/csv.bundle && gatehouse attach"],
    action: async ([file], options) => (await import("./manage.ts")).importCommand(file, options),
  },
  {
    usage: "clean [id...]",
    summary: "remove this repository's finished runs, or the runs named",
    options: [["--run <id>", "remove this run, even if it is unfinished"], ["--dry-run", "only say what would go"]],
    examples: ["clean", "clean add-csv-export-3f9a1c"],
    action: async (ids, options) => (await import("./manage.ts")).cleanCommand(ids, options),
  },
];

/** The commands that need no run, and the hidden ones that Gatehouse starts itself. */
export const SETTING_UP: CommandEntry[] = [
  {
    usage: "check [file...]",
    summary: "apply contracts to the current folder, with no agent",
    options: [
      ["--step <id>", "only this step's contract"],
      ["--pipeline <name>", "the contracts of this pipeline", PIPELINES],
      ["--heading <heading>", "require this heading in the files, with no configuration (repeatable)"],
      ["--fix", "correct heading levels that are plainly wrong"],
      ["--no-checks", "leave out the steps' check commands"],
      ["--json", "print the findings as JSON"],
    ],
    examples: ["check --fix", 'check docs/design.md --heading "# Scope"'],
    action: async (files, options) => (await import("./check.ts")).check(files, options),
  },
  {
    usage: "demo",
    summary: "see a whole run in a scratch repository, with a scripted agent",
    options: [["--auto", "answer the checkpoints, even on a terminal"], ["--keep", "keep the scratch repository"]],
    examples: ["demo"],
    action: async (_, options) => (await import("./demo.ts")).demoCommand(options),
  },
  {
    usage: "init",
    summary: "write a gatehouse.yaml for this repository",
    options: [["--eject <pipeline>", "also copy a built-in pipeline for editing", PIPELINES], [
      "--force",
      "replace the file",
    ]],
    examples: ["init", "init --eject full"],
    action: async (_, options) => (await import("./init.ts")).init(options),
  },
  {
    usage: "doctor",
    summary: "check git, the configuration, agents, sandbox and terminal",
    options: [["--probe", "also send each agent one tiny prompt"]],
    examples: ["doctor --probe"],
    action: async (_, options) => (await import("./doctor.ts")).doctor(options),
  },
  {
    usage: "schema",
    summary: "print the JSON Schema of gatehouse.yaml",
    options: [],
    examples: ["schema > gatehouse.schema.json"],
    action: async () => (await import("./init.ts")).schema(),
  },
  {
    usage: "completions <shell>",
    summary: "print completions for bash, zsh or fish",
    options: [],
    operands: ["bash", "zsh", "fish"],
    examples: ["completions bash > ~/.local/share/bash-completion/completions/gatehouse"],
    action: async ([shell], _, all) => (await import("./manual.ts")).completionsCommand(shell, all),
  },
  {
    usage: "man",
    summary: "print the manual page",
    options: [],
    examples: ["man | man -l -"],
    action: async (_, __, all) => (await import("./manual.ts")).manCommand(all),
  },
  {
    usage: "engine <folder>",
    summary: "advance the run that another command has handed over",
    options: [],
    examples: [],
    hidden: true,
    action: async ([folder], options) => (await import("./run.ts")).engineCommand(folder, options),
  },
  {
    usage: "demo-agent <pace>",
    summary: "take one turn as the demo's scripted agent",
    options: [],
    examples: [],
    hidden: true,
    action: async ([pace]) => (await import("../demo/agent.ts")).takeScriptedTurn(Number(pace)),
  },
];

/** The commands under the headings of `--help`. A new command is an entry in one group and a file in `commands/`. */
export const GROUPS: Record<string, CommandEntry[]> = {
  "Start a run and decide:": DECIDING,
  "Follow and manage runs:": MANAGING,
  "Set up and check:": SETTING_UP,
};

/** The commands that a person may use, in the order of `--help`. */
export const PUBLIC_COMMANDS: CommandEntry[] = Object.values(GROUPS).flat().filter((entry) => !entry.hidden);
