import type { Decision } from "../../run/panel.ts";
import type { CommandEntry, OptionEntry } from "../usage/entry.ts";
import { AGENTS, FRONT, PIPELINES, RUN, YES } from "./shared_options.ts";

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
    action: async (words, given) => (await import("../commands/decide.ts")).decideCommand(choice, words, given),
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
    action: async (words, options) => (await import("../commands/run.ts")).runCommand(words, options),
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
    action: async (words, options) => (await import("../commands/ask.ts")).askCommand(words, options),
  },
  {
    usage: "steer <text...>",
    summary: "tell the agent something while it works, or after a failure",
    options: [["--step <id>", "tell this step's agent, where several are at work"], RUN, ...FRONT],
    examples: ['steer "leave the parser alone"'],
    action: async (words, options) => (await import("../commands/steer.ts")).steerCommand(words, options),
  },
  {
    usage: "comment <place> <text...>",
    summary: "comment on PATH, PATH:LINE or PATH:LINE-LINE, for the next modify",
    options: [RUN],
    examples: ['comment src/limit.ts:12-15 "read this from the configuration"'],
    action: async (words, options) => (await import("../commands/comment.ts")).commentCommand(words, options),
  },
  {
    usage: "comments",
    summary: "list a run's comments, and what came of those that were sent",
    options: [["--delete <id>", "delete the comment with this number first"], ["--json", "print them as JSON"], RUN],
    examples: ["comments", "comments --delete 2"],
    action: async (_, options) => (await import("../commands/comments.ts")).commentsCommand(options),
  },
  {
    usage: "update",
    summary: "merge the target branch into a waiting run; the agent resolves conflicts",
    options: [RUN, ...FRONT],
    examples: ["update"],
    action: async (_words, options) => (await import("../commands/update.ts")).updateCommand(options),
  },
  decision("skip", "approve, and pause no more until Delivery", [YES], ["skip --detach"]),
  decision("abort", "discard a run and its work", [YES], ["abort --run add-csv-export-3f9a1c"]),
  decision("reject", "at Delivery, discard the run and merge nothing", [YES], ["reject"]),
];
