/** Where a shell is while it reads: in quotes, a substitution or parentheses, a comment, or a here-document. */
type Context = "'" | '"' | "`" | "(" | "#" | "here" | "literal here";

const HERE_DOCUMENT = /^<<-?[ \t]*(['"\\]?)([\w.-]+)\1?/;

/**
 * Replaces each match of the global `pattern` with a reference to the variable that `variableFor` names for its first
 * group, quoted to suit its place. In a here-document that expands nothing, the match stays.
 */
export function spliceVariables(command: string, pattern: RegExp, variableFor: (name: string) => string): string {
  const found = new Map([...command.matchAll(pattern)].map((match) => [match.index, match]));
  const reader = new QuoteReader(command);
  let result = "";
  for (let at = 0; at < command.length;) {
    const match = found.get(at);
    const length = match ? match[0].length : reader.advance(at);
    if (!match || reader.context === "literal here") {
      result += command.slice(at, at + length);
    } else {
      const reference = `\${${variableFor(match[1])}}`;
      const quoted = reader.context === '"' || reader.context === "here";
      result += quoted ? reference : reader.context === "'" ? `'"${reference}"'` : `"${reference}"`;
    }
    at += length;
  }
  return result;
}

/** Follows the quoting of a POSIX shell command. */
class QuoteReader {
  #open: Context[] = [];
  /** Here-documents that have been announced and have not ended. */
  #documents: { word: string; literal: boolean }[] = [];

  constructor(private command: string) {}

  get context(): Context | undefined {
    return this.#open.at(-1);
  }

  /** Reads what starts at `at`, and returns its length. */
  advance(at: number): number {
    const { command, context } = this;
    const character = command[at];
    if (context === "'") return character === "'" ? this.#leave(1) : 1;
    if (context === "#") return character === "\n" ? this.#leave(0) : 1;
    if (context === "here" || context === "literal here") {
      const line = command[at - 1] === "\n" ? /^.*/.exec(command.slice(at))![0] : "";
      if (line.trimStart() === this.#documents[0].word) {
        this.#documents.shift();
        return this.#leave(line.length);
      }
      if (context === "literal here") return 1;
    }
    if (character === "\\") return 2;
    if (command.startsWith("$(", at)) return this.#enter("(", 2);
    if (character === "`") return context === "`" ? this.#leave(1) : this.#enter("`", 1);
    if (context === "here") return 1;
    if (context === '"') return character === '"' ? this.#leave(1) : 1;
    return this.#unquoted(at);
  }

  #unquoted(at: number): number {
    const character = this.command[at];
    if (character === "'" || character === '"' || character === "(") return this.#enter(character, 1);
    if (character === ")" && this.context === "(") return this.#leave(1);
    if (character === "#" && /[\s;&|(]/.test(this.command[at - 1] ?? " ")) return this.#enter("#", 1);
    if (character === "\n" && this.#documents.length > 0) {
      return this.#enter(this.#documents[0].literal ? "literal here" : "here", 1);
    }
    const here = character === "<" && this.command[at - 1] !== "<" && HERE_DOCUMENT.exec(this.command.slice(at));
    if (!here) return 1;
    this.#documents.push({ word: here[2], literal: here[1] !== "" });
    return here[0].length;
  }

  #enter(context: Context, length: number): number {
    this.#open.push(context);
    return length;
  }

  #leave(length: number): number {
    this.#open.pop();
    return length;
  }
}

/** The words of a command line that needs no shell; null if it has operators, variables or unpaired quotes. */
export function splitWords(line: string): string[] | null {
  const quoted = /'([^']*)'|"([^"$`\\]*)"/g;
  if (/['"$`\\|&;<>()\n]/.test(line.trim().replace(quoted, ""))) return null;
  return (line.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? []).map((word) => word.replace(quoted, "$1$2"));
}
