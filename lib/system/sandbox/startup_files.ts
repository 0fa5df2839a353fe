// A shell that an agent starts reads the person's start-up files, which would set the withheld variables again.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Variables } from "./policy.ts";

const IN_HOME = [".profile", ".bash_profile", ".bash_login", ".bashrc", ".kshrc", ".cshrc", ".tcshrc", ".login"];
const OF_ZSH = [".zshenv", ".zprofile", ".zshrc", ".zlogin"];

/** A line that reads another file of the home folder. */
const SOURCED = /(?<=^|[\s;&|])(?:source|\.)[ \t]+"?(?:~|\$HOME|\$\{HOME\})"?\/([^\s"';&|)]+)/g;

const SUBSTITUTION = /\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|`[^`]*`/.source;
/** One word of the shell. Only a quote at its start may span lines; a later one may be closing an alias. */
const WORD = String.raw`(?:'[^']*'|"(?:\\[^]|${SUBSTITUTION}|[^"\\])*")?` +
  String.raw`(?:'[^'\n]*'|"[^"\n]*"|${SUBSTITUTION}|\\[^]|[^\s;&|()'"\\])*`;
/** `NAME=value`, fish's `set -x NAME value`, or csh's `setenv NAME value`. */
const ASSIGNMENT = new RegExp(
  String.raw`(?<=^|[\s;&|])(?:(\w+)=|((?:set(?: +-[\w-]+)+|setenv) +)(\w+) +)(${WORD})`,
  "g",
);

/**
 * The text of the start-up files without the assignments that `withheld` picks, by real path, for those that have any.
 * A blank assignment takes each one's place, so that the line around it still parses.
 */
export function maskedStartupFiles(withheld: (assigned: Variables) => string[]): Record<string, string> {
  const { ZDOTDIR, XDG_CONFIG_HOME, BASH_ENV, ENV } = process.env;
  const home = homedir();
  const paths = new Set([
    ...[...IN_HOME, ...OF_ZSH, BASH_ENV, ENV].flatMap((name) => name ? resolve(home, name) : []),
    ...OF_ZSH.map((name) => join(ZDOTDIR || home, name)),
    join(XDG_CONFIG_HOME || join(home, ".config"), "fish/config.fish"),
  ]);
  const masked: Record<string, string> = {};
  for (const path of paths) {
    const text = readable(path);
    for (const [, sourced] of text.matchAll(SOURCED)) paths.add(join(home, sourced));
    const assigned = [...text.matchAll(ASSIGNMENT)]
      .map(([, plain, , named, value]) => [plain ?? named, value.replace(/^["']/, "")])
      // A name such as `cache_key` is the script's own.
      .filter(([name, value]) => value !== "" && (name === name.toUpperCase() || name in process.env));
    const names = assigned.length > 0 ? withheld(Object.fromEntries(assigned)) : [];
    const without = text.replace(ASSIGNMENT, (all, plain?: string, verb?: string, named?: string) => {
      if (!names.includes(plain ?? named ?? "")) return all;
      return verb ? `${verb}GATEHOUSE_WITHHELD ""` : "GATEHOUSE_WITHHELD=";
    });
    if (without !== text) masked[realpathSync(path)] = without;
  }
  return masked;
}

/** Empty unless it is a regular file that can be read. A password manager may put a pipe there. */
function readable(path: string): string {
  try {
    return statSync(path).isFile() ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
