import { EXIT, UsageError } from "../../errors.ts";
import { write } from "../front/output.ts";
import { type CommandEntry, GLOBAL_OPTIONS, nameOf, type OptionEntry } from "../usage/entry.ts";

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
