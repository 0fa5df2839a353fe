import manifest from "../../deno.json" with { type: "json" };
import { EXIT, UsageError } from "../errors.ts";
import { print, write } from "./output.ts";
import { type CommandEntry, DESCRIPTION, GLOBAL_OPTIONS, nameOf, type OptionEntry } from "./usage.ts";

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
export function manCommand(commands: CommandEntry[]): number {
  print([
    `.TH GATEHOUSE 1 "" "gatehouse ${manifest.version}"`,
    ".SH NAME",
    "gatehouse \\- drive a coding agent through reviewed phases",
    ".SH SYNOPSIS",
    "\\fBgatehouse\\fR [\\fIcommand\\fR] [\\fIoptions\\fR]",
    ".SH DESCRIPTION",
    text(DESCRIPTION),
    ".SH OPTIONS",
    ...terms(GLOBAL_OPTIONS),
    ".SH COMMANDS",
    ...commands.flatMap(({ usage, summary, options, examples }) => [
      `.SS ${text(usage)}`,
      text(summary),
      ...terms(options),
      ".PP",
      ".nf",
      ...examples.map((example) => text(`  gatehouse ${example}`)),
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

function terms(entries: [term: string | number, meaning: string, ...unknown[]][]): string[] {
  return entries.flatMap(([term, meaning]) => [".TP", `\\fB${text(String(term))}\\fR`, text(meaning)]);
}

function text(words: string): string {
  return words.replaceAll("\\", "\\e").replaceAll("-", "\\-").replaceAll("'", "\\(aq").replace(/^\./, "\\&.");
}

interface Flag {
  short?: string;
  long: string;
  description: string;
  /** What follows it: nothing, a file, one of some words, or free text. */
  takes: null | "file" | "text" | string[];
}

type Named = CommandEntry & { name: string };

const SHELLS: Record<string, (commands: Named[]) => string[]> = { bash, zsh, fish };

/** `gatehouse completions`. */
export function completionsCommand(shell: string, commands: CommandEntry[]): number {
  if (!Object.hasOwn(SHELLS, shell)) {
    throw new UsageError(`There are completions for bash, zsh and fish, not "${shell}".`);
  }
  write(SHELLS[shell](commands.map((entry) => ({ ...entry, name: nameOf(entry) }))).join("\n") + "\n");
  return EXIT.ok;
}

function flagsOf(options: OptionEntry[]): Flag[] {
  const all: OptionEntry[] = [...options, ...GLOBAL_OPTIONS, ["--help", "show help"]];
  return all.map(([flags, description, values]) => {
    const [, short, long, value] = /^(?:(-\w), )?(--[\w-]+)(?: <(.+)>)?$/.exec(flags) ?? [];
    return { short, long, description, takes: !value ? null : values ?? (value === "file" ? "file" : "text") };
  });
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function bash(commands: Named[]): string[] {
  const valued = new Map(commands.flatMap(({ options }) => flagsOf(options)).map((flag) => [flag.long, flag.takes]));
  return [
    "_gatehouse() {",
    '  local word=${COMP_WORDS[COMP_CWORD]} command="" words="" each',
    '  for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do',
    `    case $each in ${commands.map(({ name }) => name).join("|")}) command=$each; break ;; esac`,
    "  done",
    "  case $command in",
    `    "") words="${commands.map(({ name }) => name).join(" ")} --help --version" ;;`,
    ...commands.map(({ name, options, operands }) => {
      const flags = flagsOf(options).map(({ long }) => long).join(" ");
      return `    ${name}) [[ $word == -* ]] && words="${flags}" || words="${operands?.join(" ") ?? ""}" ;;`;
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

function zsh(commands: Named[]): string[] {
  const argument = ({ long, description, takes }: Flag): string => {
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
    ...commands.map(({ name, options, operands }) => {
      const rest = operands ? `:value:(${operands.join(" ")})` : "*:file:_files";
      return `    ${name}) _arguments ${flagsOf(options).map(argument).join(" ")} ${quoted(rest)} ;;`;
    }),
    "  esac",
    "}",
    'if [[ $funcstack[1] == _gatehouse ]]; then _gatehouse "$@"; else compdef _gatehouse gatehouse; fi',
  ];
}

function fish(commands: Named[]): string[] {
  return commands.flatMap(({ name, summary, options, operands }) => {
    const within = `complete -c gatehouse -n '__fish_seen_subcommand_from ${name}'`;
    return [
      `complete -c gatehouse -f -n __fish_use_subcommand -a ${name} -d ${quoted(summary)}`,
      ...(operands ? [`${within} -f -a ${quoted(operands.join(" "))}`] : []),
      ...flagsOf(options).map(({ short, long, description, takes }) => {
        const value = Array.isArray(takes) ? ` -x -a ${quoted(takes.join(" "))}` : { file: " -r", text: " -x" }[takes!];
        return `${within}${short ? ` -s ${short[1]}` : ""} -l ${long.slice(2)}${value ?? ""} -d ${quoted(description)}`;
      }),
    ];
  });
}
