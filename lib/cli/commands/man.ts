import manifest from "../../../deno.json" with { type: "json" };
import { EXIT } from "../../errors.ts";
import { print } from "../front/output.ts";
import { type CommandEntry, DESCRIPTION, GLOBAL_OPTIONS } from "../usage/entry.ts";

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
