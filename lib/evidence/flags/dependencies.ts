// The `dependency` flag: a manifest names a package that the project did not use before. Lock files, new versions and
// the repository's own packages do not count.
import { valueAt } from "../../text/data.ts";
import { count, listSome } from "../../text/format.ts";
import type { Flag } from "../report.ts";
import { newLines, type ScannedFile } from "./change.ts";
import { isForeign } from "./files.ts";

/** A kind of manifest: its path, the registry that its names belong to, and how to list them. */
interface PackageFile {
  path: RegExp;
  registry: string;
  read: (text: string) => string[];
}

const NAMED = 5;
/** Folders whose manifests are samples, which the project does not install. */
const SAMPLES = /(^|\/)(testdata|_*fixtures?_*|_?examples?)\//;
const LOCAL_VERSION = /^(workspace:|file:|link:|portal:|\.)/;
const LOCAL_TABLE = /\b(path *=|workspace *= *true)/;

const MANIFESTS: PackageFile[] = [
  {
    path: /(^|\/)package\.json$/,
    registry: "npm",
    read: (text) =>
      entriesOf(text, ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"])
        .filter(([, version]) => !LOCAL_VERSION.test(version))
        .map(([name, version]) => /^npm:(@?[^@]+)/.exec(version)?.[1] ?? name),
  },
  {
    path: /(^|\/)deno\.jsonc?$/,
    registry: "npm",
    read: (text) => captured(text, /"(?:npm|jsr):\/?((?:@[\w.-]+\/)?[\w.-]+)/g),
  },
  {
    path: /(^|\/)([\w-]*requirements[\w-]*|requirements\/[\w-]+)\.(txt|in)$/,
    registry: "PyPI",
    read: requirementsFile,
  },
  { path: /(^|\/)(pyproject\.toml|Pipfile)$/, registry: "PyPI", read: pythonProject },
  {
    path: /(^|\/)setup\.py$/,
    registry: "PyPI",
    read: (text) => captured(text, new RegExp(`(?:install_requires|tests_require) *= *${LIST}`, "g")).flatMap(listed),
  },
  {
    path: /(^|\/)setup\.cfg$/,
    registry: "PyPI",
    read: (text) => captured(text, /^install_requires *=(.*(?:\n[ \t].*)*)/gm).flatMap(requirementsFile),
  },
  {
    path: /(^|\/)go\.mod$/,
    registry: "Go",
    // A new major version has a path of its own, and is the same package.
    read: (text) =>
      captured(text, /^(?:require )?[ \t]*([\w.-]+\.\w+\/\S+?)(?:\/v\d+)? v\d\S*(?! *\/\/ indirect)(?: |$)/gm),
  },
  { path: /(^|\/)Cargo\.toml$/, registry: "crates.io", read: crates },
  {
    path: /(^|\/)(Gemfile|[^/]+\.gemspec)$/,
    registry: "RubyGems",
    read: (text) => captured(text, /^[ \t]*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)["'](?!.*\bpath:)/gm),
  },
  {
    path: /(^|\/)composer\.json$/,
    registry: "Packagist",
    read: (text) => entriesOf(text, ["require", "require-dev"]).map(([name]) => name).filter((it) => it.includes("/")),
  },
  {
    path: /(^|\/)pom\.xml$/,
    registry: "Maven",
    read: (text) => captured(text, /<dependency>\s*<groupId>[^<$]+<\/groupId>\s*<artifactId>([^<]+)/g),
  },
  {
    path: /(^|\/)build\.gradle(\.kts)?$/,
    registry: "Maven",
    read: (text) => captured(text, /^[ \t]*\w*(?:[iI]mplementation|[aA]pi|Only)[ (]+["'][\w.-]+:([\w.-]+)/gm),
  },
];

/** The source of a pattern for a list of strings in TOML or Python, which captures its inside. */
const LIST = /\[((?:"[^"\n]*"|'[^'\n]*'|#.*\n|[^[\]"'#])*)\]/.source;

/** A flag for each manifest that names packages which none of the changed manifests named before. */
export function dependencyFlags(files: ScannedFile[]): Flag[] {
  const manifests = files.filter((file) => !SAMPLES.test(file.path) && !isForeign(file)).flatMap((file) => {
    const { registry, read } = MANIFESTS.find(({ path }) => path.test(file.path)) ?? {};
    if (!read || file.before?.text === null) return [];
    const [before, after] = [file.before, file.after].map((side) => side?.text?.replaceAll("\r\n", "\n") ?? "");
    // In go.mod, the module itself and those that it needed indirectly are not new.
    const own = captured(after, /^module (\S+)/gm);
    return [{ file, registry, before: [...own, ...read(before.replaceAll("// indirect", ""))], after: read(after) }];
  });
  const key = (registry: string | undefined, name: string): string =>
    `${registry} ${name.toLowerCase().replace(/[_.]/g, "-")}`;
  const known = new Set(manifests.flatMap(({ registry, before }) => before.map((name) => key(registry, name))));
  return manifests.flatMap(({ file, registry, after }): Flag[] => {
    const names = [...new Set(after)].filter((name) => !known.has(key(registry, name)));
    if (names.length === 0) return [];
    for (const name of names) known.add(key(registry, name));
    const line = newLines(file).find(({ text }) => text.includes(names[0]))?.number;
    const message = `${count(names.length, "new package")}: ${listSome(names, NAMED)}`;
    return [{ kind: "dependency", path: file.path, ...line ? { line } : {}, message }];
  });
}

function captured(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, found]) => found);
}

/** The names and versions under these keys of a JSON file. One that is not JSON installs nothing. */
function entriesOf(json: string, keys: string[]): [string, string][] {
  try {
    const data: unknown = JSON.parse(json);
    return keys.flatMap((key) => Object.entries(valueAt(data, [key]) ?? {})).map(([name, it]) => [name, String(it)]);
  } catch {
    return [];
  }
}

/** The tables of a TOML file. What comes before the first has an empty name. */
function tablesOf(toml: string): { name: string; body: string }[] {
  return toml.split(/^(?=\[\[?[^\n,]+\]\]?[ \t]*(?:#.*)?$)/m).map((table) => {
    const [head = "", name = ""] = /^\[\[?([^\n]+?)\]\]?[ \t]*(?:#.*)?(?:\n|$)/.exec(table) ?? [];
    return { name, body: table.slice(head.length) };
  });
}

/** The keys of a table of packages, except those that are in the repository. */
function packageKeys(body: string): string[] {
  return body.split("\n").filter((line) => !LOCAL_TABLE.test(line))
    .flatMap((line) => /\bpackage *= *"([^"]+)"/.exec(line)?.[1] ?? /^"?([\w-]+)"?(?:\.\w+)? *=/.exec(line)?.[1] ?? []);
}

function crates(toml: string): string[] {
  return tablesOf(toml).flatMap(({ name, body }) => {
    const [isPackages, single] = /(?:^|[.-])dependencies(?:\.([\w-]+))?$/.exec(name) ?? [];
    if (!isPackages) return [];
    return packageKeys(single ? `${single} = ${body.replaceAll("\n", " ")}` : body);
  });
}

/** A file that pip-compile or uv wrote is a lock file. */
function requirementsFile(text: string): string[] {
  if (/^#.*\b(pip-compile|uv (pip compile|export))/m.test(text)) return [];
  return captured(text, /^[ \t]*((?:git\+|https?:)\S+|[A-Za-z\d][\w.-]*(?=[ \t]*(?:[[<>=!~;@#]|$)))/gm);
}

function listed(list: string): string[] {
  const strings = list.replace(/\{[^}]*\}|(^|\s)#.*/g, "").match(/"[^"\n]*"|'[^'\n]*'/g) ?? [];
  return strings.flatMap((string) => requirementsFile(string.slice(1, -1)));
}

function pythonProject(toml: string): string[] {
  const lists = (body: string, key: string): string[] =>
    captured(body, new RegExp(`^${key} *= *${LIST}`, "gm")).flatMap(listed);
  const tables = tablesOf(toml);
  // A project names itself to include one of its own extras.
  const own = /^name *= *["'](.+?)["']/m.exec(tables.find(({ name }) => name === "project")?.body ?? "")?.[1];
  return tables.flatMap(({ name, body }) => {
    if (/^(project|build-system|tool\.uv)$/.test(name)) return lists(body, "(?:(?:dev-)?dependencies|requires)");
    if (/^(project\.optional-dependencies|dependency-groups)$/.test(name)) return lists(body, '[\\w"-]+');
    return /^(tool\.poetry\..*dependencies|(dev-)?packages)$/.test(name) ? packageKeys(body) : [];
  }).filter((name) => name !== "python" && name !== own);
}
