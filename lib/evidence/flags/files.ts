// What a file's path and size say about it: whether it is a test, is sensitive, or is too much to review.
import { basename, dirname, isAbsolute, join } from "node:path";
import { matches } from "../../contracts/glob.ts";
import { count } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import type { Flag } from "../report.ts";
import { type BulkFolder, COMPILED, LARGE_FILE, MANY_FILES, type ScannedFile, whatHappened } from "./change.ts";

const TEST_FOLDER =
  /(^|\/)(tests?|spec|testdata|__tests__|__snapshots__|__mocks__|golden|[^/]+-snapshots|[\w.]+\.Tests?)\//;
const TEST_FILE = new RegExp(
  [
    /^(test_.*|tests?|conftest)\.(py|rb|sh|c|cc|cpp)$/,
    /[._-](test|spec|unittest)s?\.(py|go|rb|sh|c|cc|cpp|rs|exs|dart|lua|[cm]?[jt]sx?)$/,
    /^tests?\.(rs|[cm]?[jt]s)$/,
    /[a-z0-9](Tests?|IT)\.(java|kt|scala|cs|php|swift)$/,
    /\.(bats|snap)$/,
  ].map(({ source }) => source).join("|"),
);

const FOREIGN_PATH = /(^|\/)(_?vendor|third[_-]party|node_modules|dist)\/|\.min\.js$|\.pb\.go$|_pb2\.py$/;
const GENERATED = /^\W*(@generated\b|.*\bgenerated\b.*\bdo not (edit|modify)\b|this file (is|was) auto-?generated)/im;
const SUPPORT_PATH = new RegExp(
  [
    /(^|\/)(\.[^/]+|docs?|_?examples?|bench(es|marks?)?|fuzz|fixtures)\//,
    /^(scripts|tools|xtask)\//,
    /(^|\/)(setup\.py|noxfile\.py|build\.rs|\.[^/]+)$/,
    /\.(config|d|test-d|bench|stories)\.[cm]?[jt]sx?$/,
  ].map(({ source }) => source).join("|"),
);

/** Says which paths are tests or their data: those that `workspace.tests` covers, or else those with the usual names. */
export function testPaths(listed?: readonly string[]): (path: string) => boolean {
  if (listed) return (path) => isCoveredBy(listed, path);
  return (path) => TEST_FOLDER.test(path) || TEST_FILE.test(basename(path));
}

/** Whether a file holds someone else's code or a tool's output, so that its author answers for nothing in it. */
export function isForeign({ path, after }: ScannedFile): boolean {
  return FOREIGN_PATH.test(path) || GENERATED.test(after?.text?.slice(0, 1000) ?? "");
}

/** Whether a file is the product's own: not a test, an example, a benchmark, a build script or a tool's settings. */
export function isProduct(file: ScannedFile, isTest: (path: string) => boolean): boolean {
  return !isTest(file.path) && !SUPPORT_PATH.test(file.path) && !isForeign(file);
}

/** Whether the file's name hides it from its language's runner, which collects tests by name. */
export function isUncollected(path: string): boolean {
  const name = basename(path);
  if (name.endsWith(".go")) return !name.endsWith("_test.go") || /^[_.]/.test(name);
  return name.endsWith(".py") && !/^test|_tests?\.py$/.test(name);
}

/** Files that decide what is checked, or what runs unasked, after the change has landed. A folder covers all in it. */
const SENSITIVE: Record<string, string[]> = {
  "CI configuration": [
    ".{github,gitea,forgejo}/{workflows,actions}",
    ".{ci,circleci,buildkite,woodpecker,tekton,gitlab/ci}",
    "**/{*.gitlab-ci.yml,Jenkinsfile*}",
    "{.travis,.drone,.woodpecker,.cirrus,appveyor,.appveyor,azure-pipelines,bitbucket-pipelines,cloudbuild}.{yml,yaml}",
  ],
  "list of required reviewers": ["**/CODEOWNERS"],
  "git hook": ["**/.{husky,githooks}", "**/{.pre-commit-config,lefthook,.lefthook,.overcommit}.{yml,yaml}"],
  "Gatehouse configuration": ["**/gatehouse.{yaml,yml}"],
  "agent instructions": [
    "**/{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI}.md",
    "**/.{claude,codex,gemini,opencode,cursor,cursorrules,windsurfrules,clinerules,mcp.json}",
    "**/opencode.{json,jsonc}",
    ".github/{copilot-instructions.md,instructions,agents,hooks}",
  ],
};

/** Whether `path` fits one of the globs, or lies in a folder that does. */
function isCoveredBy(globs: readonly string[], path: string): boolean {
  return globs.some((glob) => matches(glob, path) || matches(`${glob}/**`, path));
}

/** A flag for each changed file that configures CI, hooks, Gatehouse or agents, or that `listed` covers. */
export function sensitiveFlags(files: ScannedFile[], listed: readonly string[] = []): Flag[] {
  const groups = Object.entries({ ...SENSITIVE, "file listed in workspace.sensitive": listed });
  return files.flatMap((file): Flag[] => {
    const [what] = groups.find(([, globs]) => isCoveredBy(globs, file.path)) ?? [];
    return what ? [{ kind: "sensitive", path: file.path, message: `${what} ${whatHappened(file)}` }] : [];
  });
}

const MIB = 1024 * 1024;
const LOCK_FILE = /(\.lock|[.-]lock\.(json|ya?ml)|^go\.sum|^npm-shrinkwrap\.json)$/;

/**
 * Flags for what nobody can review: the `folders` that tools made, and among the other `files` compiled programs, large
 * files, links that lead out of the repository, and mass deletion. A test may have any binary file as its data.
 */
export function bulkFlags(files: ScannedFile[], folders: BulkFolder[], isTest: (path: string) => boolean): Flag[] {
  const flag = (path: string, message: string): Flag => ({ kind: "bulk", path, message });
  const compiled = files.filter((file) => isCompiled(file) && !isTest(file.path));
  const large = files.filter((file) => hasBecomeLarge(file) && !compiled.includes(file));
  const deleted = deletedForGood(files);
  return [
    ...folders.map(({ path, what, files }) =>
      flag(path, `${what} ${what.endsWith("s") ? "were" : "was"} added (${count(files, "file")})`)
    ),
    ...compiled.map(({ path }) => flag(path, "a compiled file was added")),
    ...large.map(({ path, after }) =>
      flag(path, `a large file was added (${((after?.size ?? 0) / MIB).toFixed(1)} MiB)`)
    ),
    ...files.filter(leadsOut).map(({ path, after }) =>
      flag(path, `a link leads out of the repository, to ${oneLine(after?.link ?? "", 200)}`)
    ),
    ...deleted.length >= MANY_FILES ? [flag(commonFolder(deleted), `${deleted.length} files were deleted`)] : [],
  ];
}

/** A new binary file with no extension counts too, since that is what a program looks like on Unix. */
function isCompiled({ path, before, after }: ScannedFile): boolean {
  if (before !== null || after === null || !after.binary) return false;
  return COMPILED.test(path) || basename(path) === "a.out" || !basename(path).includes(".");
}

function leadsOut({ path, before, after }: ScannedFile): boolean {
  if (after?.link === undefined || after.link === before?.link) return false;
  return isAbsolute(after.link) || /^\.\.(\/|$)/.test(join(dirname(path), after.link));
}

function hasBecomeLarge({ path, before, after }: ScannedFile): boolean {
  return (after?.size ?? 0) > LARGE_FILE && (before?.size ?? 0) <= LARGE_FILE && !LOCK_FILE.test(basename(path));
}

/** A deleted file was moved if a new one has its content, or its name but for the extension. */
function deletedForGood(files: ScannedFile[]): string[] {
  const stem = (path: string): string => basename(path).replace(/(?<=.)\.[^.]*$/, "");
  const arrived = new Set(files.flatMap(({ path, before, after }) => !before && after ? [after.id, stem(path)] : []));
  return files.filter(({ path, before, after }) =>
    before && !after && !arrived.has(before.id) && !arrived.has(stem(path))
  )
    .map(({ path }) => path);
}

function commonFolder(paths: string[]): string {
  let folder = dirname(paths[0]);
  while (folder !== "." && !paths.every((path) => path.startsWith(`${folder}/`))) folder = dirname(folder);
  return folder === "." ? "" : folder;
}
