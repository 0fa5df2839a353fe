import { closeSync, existsSync, lstatSync, openSync, readlinkSync, readSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { findProgram } from "../find_program.ts";

/** What an installation keeps beside its `bin`: Node's global packages, Python's library, a virtual environment. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "pyvenv.cfg"];
const MOST_INTERPRETERS = 4;

/** The words that are the full path of a file. */
export function filesAmong(words: string[]): string[] {
  return words.filter((word) => isAbsolute(word) && existsSync(word) && statSync(word).isFile());
}

/**
 * The paths that a command line needs in order to start: its program and the files that it names, each with the
 * package that it is part of, and the interpreter of a script. A shim that starts another program is not followed.
 */
export function pathsNeededBy([name, ...args]: string[], searchPath: string | undefined): string[] {
  const files = filesAmong(args);
  let program = name === undefined ? null : findProgram(name, searchPath);
  for (let depth = 0; program !== null && depth <= MOST_INTERPRETERS; depth++) {
    files.push(program);
    const interpreter = interpreterOf(program);
    if (interpreter.length > 1) files.push(interpreter[0]);
    program = interpreter.length > 0 ? findProgram(interpreter[interpreter.length - 1], searchPath) : null;
  }
  return [...files.flatMap(namesOf).flatMap(installationOf), ...files];
}

/** The program in a script's first line, followed, if that is `env`, by the one that it runs. */
function interpreterOf(script: string): string[] {
  const start = Buffer.alloc(256);
  try {
    const file = openSync(script, "r");
    readSync(file, start);
    closeSync(file);
  } catch {
    return []; // A program may be executable without being readable.
  }
  const [first, ...rest] = /^#!\s*([^\n\0]+)/.exec(start.toString())?.[1].trim().split(/\s+/) ?? [];
  if (first === undefined) return [];
  return basename(first) === "env" ? [first, ...rest.filter((word) => !/^-|=/.test(word)).slice(0, 1)] : [first];
}

/** A file's path, and each one that it is a link to. */
function namesOf(file: string): string[] {
  const path = join(realpathSync(dirname(file)), basename(file));
  return lstatSync(path).isSymbolicLink() ? [path, ...namesOf(resolve(dirname(path), readlinkSync(path)))] : [path];
}

function installationOf(file: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(file);
  if (packages) return [packages[0]];
  const folder = dirname(file);
  return basename(folder) === "bin" ? BESIDE_BIN.map((name) => join(dirname(folder), name)) : [];
}
