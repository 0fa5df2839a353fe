import type { Choice } from "../../store/state.ts";

/** One command. Help, completions and the manual page are all made from this. */
export interface CommandEntry {
  /** Its name, then its arguments. */
  usage: string;
  summary: string;
  /** Each option's flags, and what it does. */
  options: [string, string][];
  /** Left empty only by commands that Gatehouse runs itself, which are hidden. */
  examples: string[];
  /** Loads the command's file, and only then: start-up time is what the person waits for. Gives the exit code. */
  action(args: string[], options: never): Promise<number>;
}

/** The options that every command takes. */
export const GLOBAL_OPTIONS: [string, string][] = [
  ["--config <file>", "use this file in place of gatehouse.yaml"],
  ["--plain", "print lines, and not the full screen"],
  ["--ascii", "draw with ASCII only"],
];

/** What a shell offers after these flags, and after `completions`. */
export const VALUES: Record<string, string[]> = {
  "--pipeline": ["full", "express", "recon"],
  "--eject": ["full", "express", "recon"],
  "--agent": ["opencode", "claude", "codex", "copilot", "gemini"],
  "completions": ["bash", "zsh", "fish"],
};

const RUN: [string, string] = ["--run <id>", "the run (default: the unfinished one, else the latest)"];
const EVENTS: [string, string] = ["--json", "print events as JSON lines"];
const FRONT: [string, string][] = [["--detach", "go on in the background, and exit at once"], EVENTS];
const YES: [string, string] = ["-y, --yes", "do not ask for confirmation on a terminal"];

function decision(choice: Choice, summary: string, options: [string, string][], examples: string[]): CommandEntry {
  return {
    usage: choice === "modify" ? "modify <feedback...>" : choice,
    summary,
    options: [...options, RUN, ["--checkpoint <n>", "refuse unless the run waits at this checkpoint"], ...FRONT],
    examples,
    action: async (words, given) => (await import("../commands/decide.ts")).decideCommand(choice, words, given),
  };
}

/** Every command, in the order of `--help`. */
export const COMMANDS: CommandEntry[] = [
  {
    usage: "run [goal...]",
    summary: "start a run",
    options: [
      ["--goal-file <file>", "read the goal from a file, or with - from standard input"],
      ["--pipeline <name>", "full, express, recon, or the path of a pipeline"],
      ["--express", "the same as --pipeline express"],
      ["--agent <kind>", "the default agent: a kind, or a name under agents"],
      ["--model <model>", "the default agent's model"],
      ["--skip-all", "pause at no checkpoint but Delivery"],
      ["--dry-run", "print the phases, agents and first prompts, and change nothing"],
      ...FRONT,
    ],
    examples: ['run "add CSV export"', 'run --express --agent claude --detach "fix the off-by-one in paging"'],
    action: async (words, options) => (await import("../commands/run.ts")).runCommand(words, options),
  },
  decision("approve", "accept the work at a checkpoint, and go on", [["--merge", "at Delivery, merge it"], YES], [
    "approve --checkpoint 1",
    "approve --merge",
  ]),
  decision(
    "modify",
    "send feedback, and review the result",
    [["--step <id>", "give the feedback to this step alone"]],
    [
      'modify "use one table"',
      'modify --step seal "an empty file is not an error"',
    ],
  ),
  decision("skip", "approve, and pause no more until Delivery", [], ["skip --detach"]),
  decision("abort", "discard a run and its work", [YES], ["abort --run add-csv-export-3f9a1c"]),
  decision("reject", "at Delivery, discard the run and merge nothing", [YES], ["reject"]),
  {
    usage: "resume",
    summary: "go on after a failure, a stop or a crash",
    options: [["--restore", "check out a deleted worktree again"], RUN, ...FRONT],
    examples: ["resume"],
    action: async (_, options) => (await import("../commands/resume.ts")).resumeCommand(options),
  },
  {
    usage: "attach",
    summary: "watch a run, and review its checkpoints",
    options: [RUN, EVENTS],
    examples: ["attach"],
    action: async (_, options) => (await import("../commands/attach.ts")).attachCommand(options),
  },
  {
    usage: "status",
    summary: "say where a run stands",
    options: [RUN, ["--json", "print the run's state"]],
    examples: ["status", "status --json | jq .waiting.choices"],
    action: async (_, options) => (await import("../commands/status.ts")).statusCommand(options),
  },
  {
    usage: "logs",
    summary: "print what has happened in a run",
    options: [["-f, --follow", "go on printing until the run comes to rest"], RUN, EVENTS],
    examples: ["logs -f"],
    action: async (_, options) => (await import("../commands/logs.ts")).logsCommand(options),
  },
  {
    usage: "diff",
    summary: "print a run's changes",
    options: [
      ["--phase", "only those of the current phase"],
      ["--since", "only those since the last checkpoint that you answered"],
      ["--stat", "a summary by file"],
      RUN,
    ],
    examples: ["diff --stat", "diff --phase | less"],
    action: async (_, options) => (await import("../commands/diff.ts")).diffCommand(options),
  },
  {
    usage: "stop",
    summary: "stop a run and its agent, keeping the work",
    options: [RUN],
    examples: ["stop"],
    action: async (_, options) => (await import("../commands/stop.ts")).stopCommand(options),
  },
  {
    usage: "rewind",
    summary: "go back to the start of a phase",
    options: [["--to <phase>", "the phase's id (required)"], RUN],
    examples: ["rewind --to design && gatehouse resume"],
    action: async (_, options) => (await import("../commands/rewind.ts")).rewindCommand(options),
  },
  {
    usage: "runs",
    summary: "list this repository's runs",
    options: [["--all", "list those of every repository"], ["--json", "print their states as one array"]],
    examples: ["runs"],
    action: async (_, options) => (await import("../commands/runs.ts")).runsCommand(options),
  },
  {
    usage: "clean [id...]",
    summary: "remove this repository's finished runs, or the runs named",
    options: [["--run <id>", "remove this run, even if it is unfinished"], ["--dry-run", "only say what would go"]],
    examples: ["clean", "clean add-csv-export-3f9a1c"],
    action: async (ids, options) => (await import("../commands/clean.ts")).cleanCommand(ids, options),
  },
  {
    usage: "check [file...]",
    summary: "apply contracts to the current folder, with no agent",
    options: [
      ["--step <id>", "only this step's contract"],
      ["--pipeline <name>", "the contracts of this pipeline"],
      ["--heading <heading>", "require this heading in the files, with no configuration (repeatable)"],
      ["--fix", "correct heading levels that are plainly wrong"],
      ["--no-checks", "leave out the steps' check commands"],
      ["--json", "print the findings as JSON"],
    ],
    examples: ["check --fix", 'check docs/design.md --heading "# Scope"'],
    action: async (files, options) => (await import("../commands/check.ts")).check(files, options),
  },
  {
    usage: "demo",
    summary: "see a whole run in a scratch repository, with a scripted agent",
    options: [["--auto", "answer the checkpoints, even on a terminal"], ["--keep", "keep the scratch repository"]],
    examples: ["demo"],
    action: async (_, options) => (await import("../commands/demo.ts")).demoCommand(options),
  },
  {
    usage: "init",
    summary: "write a gatehouse.yaml for this repository",
    options: [["--eject <pipeline>", "also copy a built-in pipeline for editing"], ["--force", "replace the file"]],
    examples: ["init", "init --eject full"],
    action: async (_, options) => (await import("../commands/init.ts")).init(options),
  },
  {
    usage: "doctor",
    summary: "check git, the configuration, agents, sandbox and terminal",
    options: [["--probe", "also send each agent one tiny prompt"]],
    examples: ["doctor --probe"],
    action: async (_, options) => (await import("../commands/doctor.ts")).doctor(options),
  },
  {
    usage: "schema",
    summary: "print the JSON Schema of gatehouse.yaml",
    options: [],
    examples: ["schema > gatehouse.schema.json"],
    action: async () => (await import("../commands/schema.ts")).schema(),
  },
  {
    usage: "completions <shell>",
    summary: "print completions for bash, zsh or fish",
    options: [],
    examples: ["completions bash > ~/.local/share/bash-completion/completions/gatehouse"],
    action: async ([shell]) => (await import("../commands/completions.ts")).completionsCommand(shell),
  },
  {
    usage: "man",
    summary: "print the manual page",
    options: [],
    examples: ["man | man -l -"],
    action: async () => (await import("../commands/man.ts")).manCommand(),
  },
  {
    usage: "engine <folder>",
    summary: "advance the run that another command has handed over",
    options: [],
    examples: [],
    action: async ([folder], options) => (await import("../commands/engine.ts")).engineCommand(folder, options),
  },
  {
    usage: "demo-agent <pace>",
    summary: "take one turn as the demo's scripted agent",
    options: [],
    examples: [],
    action: async ([pace]) => (await import("../../demo/agent.ts")).takeScriptedTurn(Number(pace)),
  },
];

/** What Gatehouse is, in a sentence. */
export const DESCRIPTION = "Drive a coding agent through validated phases, and merge only what a person approves.";

/** What the exit codes mean. */
export const EXIT_CODES: [number, string][] = [
  [0, "delivered, or fine"],
  [1, "failed, or findings"],
  [2, "wrong usage or configuration"],
  [3, "waiting at a checkpoint"],
  [4, "aborted or rejected"],
  [130, "interrupted"],
];

/** The commands that a person may use, each with its name. */
export function publicCommands(): (CommandEntry & { name: string })[] {
  return COMMANDS.filter(({ examples }) => examples.length > 0)
    .map((entry) => ({ ...entry, name: entry.usage.split(" ")[0] }));
}
