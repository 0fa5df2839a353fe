import { existsSync, statSync } from "node:fs";
import { posix, resolve } from "node:path";
import { expand, literalPath } from "../../contracts/glob.ts";
import { UsageError } from "../../errors.ts";

/** The files that arguments name: a folder stands for its Markdown files, and a quoted glob for its matches. */
export function namedFiles(args: string[]): string[] {
  const paths = args.flatMap((argument) => {
    const exists = existsSync(argument);
    if (exists ? !statSync(argument).isDirectory() : literalPath(argument) !== null) return [argument];
    const base = exists ? argument : /^(?:\.\.\/|\/)*/.exec(argument)![0];
    const found = expand(resolve(base), exists ? "**/*.{md,markdown}" : argument.slice(base.length));
    if (found.length === 0) {
      throw new UsageError(`"${argument}" ${exists ? "holds no Markdown file" : "matches no file"}`);
    }
    return found.map((path) => posix.join(base, path));
  });
  return [...new Set(paths)];
}
