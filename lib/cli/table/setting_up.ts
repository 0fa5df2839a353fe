import type { CommandEntry } from "../usage/entry.ts";
import { PIPELINES } from "./shared_options.ts";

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
    options: [["--eject <pipeline>", "also copy a built-in pipeline for editing", PIPELINES], [
      "--force",
      "replace the file",
    ]],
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
    operands: ["bash", "zsh", "fish"],
    examples: ["completions bash > ~/.local/share/bash-completion/completions/gatehouse"],
    action: async ([shell], _, all) => (await import("../commands/completions.ts")).completionsCommand(shell, all),
  },
  {
    usage: "man",
    summary: "print the manual page",
    options: [],
    examples: ["man | man -l -"],
    action: async (_, __, all) => (await import("../commands/man.ts")).manCommand(all),
  },
  {
    usage: "engine <folder>",
    summary: "advance the run that another command has handed over",
    options: [],
    examples: [],
    hidden: true,
    action: async ([folder], options) => (await import("../commands/engine.ts")).engineCommand(folder, options),
  },
  {
    usage: "demo-agent <pace>",
    summary: "take one turn as the demo's scripted agent",
    options: [],
    examples: [],
    hidden: true,
    action: async ([pace]) => (await import("../../demo/agent.ts")).takeScriptedTurn(Number(pace)),
  },
];
