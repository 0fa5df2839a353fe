import type { Command, Option } from "commander";
import manifest from "../../deno.json" with { type: "json" };
import { AGENT_PROGRAMS } from "../agents/settings.ts";
import { BUILTINS } from "../config/layers.ts";
import { EXIT, UsageError } from "../errors.ts";
import { print } from "./output.ts";

/** What the manual page and the completions read from commander's tree. */
interface Documented extends Command {
  readonly examples: string[];
  listed(): Documented[];
}

const ENVIRONMENT: [string, string][] = [
  ["GATEHOUSE_HOME", "where runs and their worktrees are kept; by default $XDG_STATE_HOME/gatehouse"],
  ["GATEHOUSE_RUN", "set for agents and commands; decisions are refused where it is set"],
  ["VISUAL, EDITOR", "opens artifacts and feedback from a checkpoint"],
  ["NO_COLOR", "turns colour off"],
];
const FILES: [string, string][] = [
  ["gatehouse.yaml", "the configuration, at the repository's root"],
  ["$XDG_CONFIG_HOME/gatehouse/config.yaml", "your own configuration, which the repository's is laid over"],
];
const EXIT_CODES: [number, string][] = [
  [0, "delivered, or fine"],
  [1, "failed, or findings"],
  [2, "wrong usage or configuration"],
  [3, "waiting at a checkpoint"],
  [4, "aborted or rejected"],
  [130, "interrupted"],
];

/** `gatehouse man`: the manual page, in roff. */
export function manCommand(program: Documented): number {
  print([
    `.TH GATEHOUSE 1 "" "gatehouse ${manifest.version}"`,
    ".SH NAME",
    "gatehouse \\- drive a coding agent through reviewed phases",
    ".SH SYNOPSIS",
    "\\fBgatehouse\\fR [\\fIcommand\\fR] [\\fIoptions\\fR]",
    ".SH DESCRIPTION",
    text(program.description()),
    ".SH OPTIONS",
    ...optionTerms(globalOptions(program)),
    ".SH COMMANDS",
    ...program.listed().flatMap((command) => [
      `.SS ${text(usageOf(command))}`,
      text(command.summary()),
      ...optionTerms(command.options),
      ".PP",
      ".nf",
      ...command.examples.map((example) => text(`  ${example}`)),
      ".fi",
    ]),
    ".SH ENVIRONMENT",
    ...terms(ENVIRONMENT),
    ".SH FILES",
    ...terms(FILES),
    ".SH EXIT STATUS",
    ...terms(EXIT_CODES),
  ]);
  return EXIT.ok;
}

function globalOptions(program: Command): Option[] {
  return program.options.filter(({ long }) => long !== "--version");
}

function usageOf(command: Command): string {
  return `${command.name()} ${command.usage().replace("[options]", "").trim()}`.trim();
}

function optionTerms(options: readonly Option[]): string[] {
  return terms(options.map(({ flags, description }) => [flags, description]));
}

function terms(entries: [term: string | number, meaning: string][]): string[] {
  return entries.flatMap(([term, meaning]) => [".TP", `\\fB${text(String(term))}\\fR`, text(meaning)]);
}

/** Escapes text for roff. */
function text(words: string): string {
  return words.replaceAll("\\", "\\e").replaceAll("-", "\\-").replaceAll("'", "\\(aq").replace(/^\./, "\\&.");
}

interface CompletedFlag {
  short?: string;
  long: string;
  description: string;
  /** What follows it: nothing, a file, free text, or one of some words. */
  takes: null | "file" | "text" | string[];
}

/** What a shell offers for one command. */
interface Completion {
  name: string;
  summary: string;
  flags: CompletedFlag[];
  operands?: string[];
}

const SHELLS: Record<string, (commands: Completion[]) => string[]> = { bash, zsh, fish };

/** The words to offer for an option. They are not commander's `choices`, since other values are allowed too. */
const SUGGESTIONS: Record<string, string[]> = {
  "--pipeline <name>": [...BUILTINS],
  "--eject <pipeline>": [...BUILTINS],
  "--agent <kind>": Object.keys(AGENT_PROGRAMS),
};

/** `gatehouse completions`. */
export function completionsCommand(shell: string, program: Documented): number {
  if (!Object.hasOwn(SHELLS, shell)) {
    throw new UsageError(`There are completions for bash, zsh and fish, not "${shell}".`);
  }
  const help: CompletedFlag = { long: "--help", description: "show help", takes: null };
  print(SHELLS[shell](
    program.listed().map((command) => ({
      name: command.name(),
      summary: command.summary(),
      flags: [...[...command.options, ...globalOptions(program)].map(flagOf), help],
      operands: command.name() === "completions" ? Object.keys(SHELLS) : undefined,
    })),
  ));
  return EXIT.ok;
}

function flagOf({ flags, short, long = "", description, required }: Option): CompletedFlag {
  const takes = required ? SUGGESTIONS[flags] ?? (flags.endsWith("<file>") ? "file" : "text") : null;
  return { short, long, description, takes };
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function bash(commands: Completion[]): string[] {
  const valued = new Map(commands.flatMap(({ flags }) => flags).map((flag) => [flag.long, flag.takes]));
  return [
    "_gatehouse() {",
    '  local word=${COMP_WORDS[COMP_CWORD]} command="" words="" each',
    '  for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do',
    `    case $each in ${commands.map(({ name }) => name).join("|")}) command=$each; break ;; esac`,
    "  done",
    "  case $command in",
    `    "") words="${commands.map(({ name }) => name).join(" ")} --help --version" ;;`,
    ...commands.map(({ name, flags, operands }) => {
      const longs = flags.map(({ long }) => long).join(" ");
      return `    ${name}) [[ $word == -* ]] && words="${longs}" || words="${operands?.join(" ") ?? ""}" ;;`;
    }),
    "  esac",
    "  case ${COMP_WORDS[COMP_CWORD-1]} in",
    ...[...valued].flatMap(([long, takes]) =>
      takes === null ? [] : [`    ${long}) words="${Array.isArray(takes) ? takes.join(" ") : ""}" ;;`]
    ),
    "  esac",
    '  COMPREPLY=($(compgen -W "$words" -- "$word"))',
    "}",
    "complete -o default -F _gatehouse gatehouse",
  ];
}

function zsh(commands: Completion[]): string[] {
  const argument = ({ long, description, takes }: CompletedFlag): string => {
    const value = takes === null ? "" : Array.isArray(takes) ? `:value:(${takes.join(" ")})` : `:${takes}:`;
    return quoted(`${long}[${description.replace(/[[\]:]/g, "\\$&")}]${value}${takes === "file" ? "_files" : ""}`);
  };
  return [
    "#compdef gatehouse",
    "_gatehouse() {",
    `  local -a names=(${commands.map(({ name, summary }) => quoted(`${name}:${summary}`)).join(" ")})`,
    "  if (( CURRENT == 2 )); then _describe command names; return; fi",
    "  shift words; (( CURRENT-- ))",
    "  case $words[1] in",
    ...commands.map(({ name, flags, operands }) => {
      const rest = operands ? `:value:(${operands.join(" ")})` : "*:file:_files";
      return `    ${name}) _arguments ${flags.map(argument).join(" ")} ${quoted(rest)} ;;`;
    }),
    "  esac",
    "}",
    'if [[ $funcstack[1] == _gatehouse ]]; then _gatehouse "$@"; else compdef _gatehouse gatehouse; fi',
  ];
}

function fish(commands: Completion[]): string[] {
  return commands.flatMap(({ name, summary, flags, operands }) => {
    const within = `complete -c gatehouse -n '__fish_seen_subcommand_from ${name}'`;
    return [
      `complete -c gatehouse -f -n __fish_use_subcommand -a ${name} -d ${quoted(summary)}`,
      ...(operands ? [`${within} -f -a ${quoted(operands.join(" "))}`] : []),
      ...flags.map(({ short, long, description, takes }) => {
        const value = Array.isArray(takes) ? ` -x -a ${quoted(takes.join(" "))}` : { file: " -r", text: " -x" }[takes!];
        return `${within}${short ? ` -s ${short[1]}` : ""} -l ${long.slice(2)}${value ?? ""} -d ${quoted(description)}`;
      }),
    ];
  });
}
