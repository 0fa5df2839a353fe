import { delimiter, extname, isAbsolute, relative } from "node:path";
import type { Flag } from "../report.ts";

/** A way by which the tests could reach a folder of the person's checkout. */
interface Route {
  /** From the checkout's root; empty for the root itself. */
  folder: string;
  /** What leads there, as in "PYTHONPATH". */
  through: string;
}

const SEARCH_PATHS = ["PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH", "GEM_PATH", "LUA_PATH", "GOWORK"];

/** Prints where Python would look for a module, and where its editable installs are. It imports none of the project. */
const PYTHON_PROBE = `import sys
for path in sys.path: print(path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"): print(*getattr(module, "MAPPING", {}).values(), sep="\\n")`;

/** A shell command that lists the search path of the Python that `testCommand` would use. */
export function pythonProbe(testCommand: string): string {
  const [, folder = "", program] = /(?:^|\s)([\w./-]*\/)?(python[\d.]*|py\.?test)(?=\s|$)/.exec(testCommand) ?? [];
  return `${folder}${program?.startsWith("python") ? program : "python3"} -c '${PYTHON_PROBE}'`;
}

/** The routes into `root` among the environment's search paths. */
export function routesInEnvironment(root: string, env: Record<string, string | undefined>): Route[] {
  return SEARCH_PATHS.flatMap((name) => routesAmong(root, env[name]?.split(delimiter) ?? [], name));
}

/** The routes into `root` that a shell command spells out. */
export function routesInCommand(root: string, command: string, through: string): Route[] {
  const paths = command.split(root).slice(1).map((rest) => root + /^[^\s"':;&|)]*/.exec(rest)![0]);
  return routesAmong(root, paths, through);
}

/** Those of `paths` that lie in `root`. */
export function routesAmong(root: string, paths: string[], through: string): Route[] {
  return paths.filter((path) => isAbsolute(path)).map((path) => relative(root, path))
    .filter((folder) => folder !== ".." && !folder.startsWith("../")).map((folder) => ({ folder, through }));
}

/** Whether the file at `path` could be loaded by this route. */
export function leadsTo({ folder }: Route, path: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** Whether a test would have to load this file as code. */
export function isCode(path: string): boolean {
  return /^\.(py|[cm]?[jt]sx?|go|rs|rb|pm|java|kt|lua|php|sh|c|cc|cpp)$/.test(extname(path));
}

/** The flag for tests that were shown not to load the run's files, though `route` leads to the person's. */
export function outsideFlag({ folder, through }: Route): Flag {
  const message = `the tests load your checkout through ${through}, so their results say nothing about this change`;
  return { kind: "outside", path: folder, message };
}
