import type { CommandEntry } from "../usage/entry.ts";
import { EVENTS, FRONT, RUN } from "./shared_options.ts";

/** The commands that follow runs and look after them. */
export const MANAGING: CommandEntry[] = [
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
    action: async (paths, options) => (await import("../commands/diff.ts")).diffCommand(paths, options),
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
    usage: "export <file>",
    summary: "write a resting run as one file",
    options: [RUN],
    examples: ["export /media/stick/csv.bundle"],
    action: async ([file], options) => (await import("../commands/export.ts")).exportCommand(file, options),
  },
  {
    usage: "import <file>",
    summary: "add an exported run to this repository; nothing is run",
    options: [],
    examples: ["import /media/stick/csv.bundle && gatehouse attach"],
    action: async ([file], options) => (await import("../commands/import.ts")).importCommand(file, options),
  },
  {
    usage: "clean [id...]",
    summary: "remove this repository's finished runs, or the runs named",
    options: [["--run <id>", "remove this run, even if it is unfinished"], ["--dry-run", "only say what would go"]],
    examples: ["clean", "clean add-csv-export-3f9a1c"],
    action: async (ids, options) => (await import("../commands/clean.ts")).cleanCommand(ids, options),
  },
];
