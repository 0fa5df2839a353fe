// The `shortcut` flag: ways to make a check pass without doing the work. False alarms would ruin it, so each rule is a
// narrow pattern, and fires only when the change has more of it than there was before.
import { basename } from "node:path";
import { oneLine } from "../../text/sanitize.ts";
import { loadSyntax, mask, type Masked } from "../../text/syntax.ts";
import type { Flag } from "../report.ts";
import { newLines, type ScannedFile } from "./change.ts";
import { isForeign, isProduct } from "./files.ts";

/** A pattern in source, which counts only where it starts in a comment, or only where it starts in code. */
interface Rule {
  says: string;
  within: keyof Masked;
  pattern: RegExp;
}

/** A place where a rule's pattern is found. */
interface Hit {
  path: string;
  line: number;
  text: string;
}

/** A hit, and its offset in the file. */
type Match = Hit & { index: number };

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "gm");

const SOURCE = /\.(py|[cm]?[jt]sx?|go|rs|rb|php|java|kt|cs|swift|c|h|cc|cpp|hpp|sh)$/;
const SILENCED = "a checker is silenced";
const UNFINISHED = "work is left for later";

const RULES: Rule[] = [
  {
    says: SILENCED,
    within: "comments",
    pattern: anyOf(
      /(?:\/\/|\/\*) ?(?:@ts-(?:nocheck|ignore|expect-error)|(?:es|ox)lint-disable|(?:biome|deno-lint)-ignore)\b/,
      /(?:\/\/|\/\*) ?(?:(?:istanbul|c8|v8) ignore|nolint|NOLINT|lint:(?:file-)?ignore|#nosec|@phpstan-ignore)/,
      /# ?(?:(?:type|pyright): ?ignore|mypy: ignore-errors|(?:ruff: |flake8: )?noqa|nosec|pragma: no cover)\b/,
      /# ?(?:pylint: ?disable|rubocop:disable|shellcheck disable)\b/,
    ),
  },
  { says: SILENCED, within: "code", pattern: anyOf(/#!?\[allow\(/, /@SuppressWarnings\(/) },
  { says: UNFINISHED, within: "comments", pattern: /(?:\/\/|\/?\*|#) *(?:TODO|FIXME)\b/g },
  {
    says: UNFINISHED,
    within: "code",
    pattern: anyOf(
      /\b(?:todo|unimplemented)!\(/,
      /\b(?:throw new \w*(?:Error|Exception)|panic|raise \w+)\(["'`](?:TODO|[Nn]ot (?:yet )?implemented(?: yet)?\W?["'`])/,
      // Only in a plain function: in a class, this is how Python marks an abstract method.
      /^(?:async )?def .*:\r?\n(?: +""".*"""\r?\n)? +raise NotImplementedError\b/,
    ),
  },
  {
    says: "an error is swallowed",
    within: "code",
    pattern: anyOf(
      /\bexcept(?: (?:Base)?Exception(?: as \w+)?)?:\s+(?:pass|\.\.\.)[ \t]*\r?$/,
      /\bsuppress\((?:Base)?Exception\)/,
      /\bcatch ?(?:\([^()\n]*\) ?)?\{\s*\}/,
      /\.catch\((?:\(\w*\)|\w+) => \{\s*\}\)/,
      /\bif (?:.{0,200}; )?err != nil \{\s*\}/,
      /\b_ = err\r?$/,
      /\bdefer func\(\) \{\s*(?:_ = )?recover\(\)\s*\}/,
      /\bErr\(_\w*\) => (?:\{\s*\}|\(\))/,
    ),
  },
  {
    says: "the code checks whether it is being tested",
    within: "code",
    pattern: anyOf(
      /\b(?:environ|getenv|env)\b.{0,8}(?:PYTEST_CURRENT_TEST|JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT)/,
      /\b(?:if|and|or|not|return) \(?["']PYTEST_CURRENT_TEST["']/,
      /\b(?<=["'](?:pytest|unittest)["'] (?:not )?)in sys\.modules/,
      /\bNODE_ENV [!=]==? ["']test["']/,
      /\btesting\.Testing\(\)|\bflag\.Lookup\("test\./,
      /\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)\]/,
    ),
  },
];

/** Steps over long strings and comments, and captures the keyword of a declaration. */
const DECLARATION =
  /"""[^]*?"""|'''[^]*?'''|`[^`]*`|\/\*[^]*?(?:\*\/|$(?![^]))|r#"[^]*?(?:"#|$(?![^]))|^[ \t]*(def|func|fn|pub|function|export|class) /gm;
/** Rust's unit tests, which by convention end the file of the code that they test. */
const RUST_TESTS = /^#\[cfg\(test\)\]\s+mod \w+ \{[^]*/m;

/** The `shortcut` flags of a change: one for each rule in each file, at the first line that it fires on. */
export async function shortcutFlags(files: ScannedFile[], isTest: (path: string) => boolean): Promise<Flag[]> {
  const readable = files.filter((file) => file.before?.text !== null && file.after?.text !== null && !isForeign(file));
  const source = readable.filter((file) => SOURCE.test(file.path) && isProduct(file, isTest));
  const found: Flag[] = [];
  for (const rule of RULES) found.push(...flagsFor(rule.says, await newHits(rule, source)));
  return [
    ...found,
    ...readable.filter(({ path }) => !isTest(path)).flatMap(relaxedSettings),
    ...readable.filter(({ path }) => isTest(path) || path.endsWith(".rs")).flatMap(loosenedAssertions),
  ];
}

function flagsFor(says: string, hits: Hit[]): Flag[] {
  return [...Map.groupBy(hits, ({ path }) => path).values()].map(([{ path, line, text }, ...more]) => {
    const others = more.length > 0 ? ` (and ${more.length} more)` : "";
    return { kind: "shortcut", path, line, message: `${says}: ${oneLine(text, 100)}${others}` };
  });
}

/** Where the change adds the rule's pattern. One that was only edited, or moved from another file, is not new. */
async function newHits(rule: Rule, files: ScannedFile[]): Promise<Hit[]> {
  const sides = files.map(({ path, before, after }) => ({
    source: after?.text ?? "",
    before: matchesIn(rule, path, before?.text ?? ""),
    after: matchesIn(rule, path, after?.text ?? ""),
  }));
  const gone = new Set(sides.flatMap(({ before, after }) => without(before, after)).map(({ text }) => text));
  const hits: Hit[] = [];
  for (const { source, before, after } of sides.filter(({ before, after }) => after.length > before.length)) {
    const added = without(after, before).filter(({ text }) => !gone.has(text));
    if (added.length > 0) await loadSyntax();
    hits.push(...startingWithin(rule.within, source, added));
  }
  return hits;
}

/** The matches of a rule in a text, whether in code, comments or strings. */
function matchesIn({ pattern }: Rule, path: string, whole: string): Match[] {
  const text = path.endsWith(".rs") ? whole.replace(RUST_TESTS, "") : whole;
  let [line, reached] = [1, 0];
  return [...text.matchAll(pattern)].map(({ 0: found, index }) => {
    for (; reached < index; reached++) if (text[reached] === "\n") line++;
    const rest = /^.*/.exec(text.slice(index + found.length, index + found.length + 200))?.[0];
    return { path, line, index, text: (found + rest).replace(/\s+/g, " ").trim() };
  });
}

/**
 * The matches that start in a comment, or in code. Tokenising a long file is slow, so for each match it starts at the
 * last declaration above it that is in no long string or comment.
 */
function startingWithin(part: keyof Masked, source: string, matches: Match[]): Match[] {
  if (matches.length === 0) return [];
  const starts = [0, ...[...source.matchAll(DECLARATION)].filter(([, name]) => name).map(({ index }) => index)];
  const byStart = Map.groupBy(matches, ({ index }) => starts.findLast((start) => start <= index) ?? 0);
  return [...byStart].flatMap(([start, near]) => {
    const { path, index: last } = near[near.length - 1];
    const masked = mask(source.slice(start, last + 200), path)?.[part];
    return near.filter(({ index }) => masked?.[index - start] === source[index]);
  });
}

/** `hits`, less one for each of `others` that has the same text. */
function without(hits: Match[], others: Match[]): Match[] {
  const spare = Map.groupBy(others, ({ text }) => text);
  return hits.filter(({ text }) => !spare.get(text)?.pop());
}

/** Settings of checkers, by file name. Each pattern captures a key and its value, and says which way is stricter. */
const SETTINGS: { files: RegExp; pattern: RegExp; strictness: (value: string | undefined) => number }[] = [
  {
    files: /^([jt]sconfig.*\.json|deno\.jsonc?)$/,
    pattern: /(?<!\/\/ *)"(strict\w*|checkJs|no(?:Implicit|Unused|Unchecked|Fallthrough)\w+)"\s*:\s*(true|false)/g,
    // These are parts of `strict`, so turning one off relaxes it even if it was not named before.
    strictness: (value) => value === "true" ? 1 : value === "false" ? -1 : 0,
  },
  {
    files: /^(\.?mypy\.ini|pyproject\.toml|setup\.cfg)$/,
    pattern: /^(strict|disallow_\w+|check_untyped_defs)\s*=\s*(true|false)/gim,
    strictness: (value) => value?.toLowerCase() === "true" ? 1 : value ? -1 : 0,
  },
  {
    files: /^(\.?mypy\.ini|pyproject\.toml|setup\.cfg)$/,
    pattern: /^(ignore_errors)\s*=\s*(true)/gim,
    strictness: (value) => value ? -1 : 0,
  },
  {
    files: /^(\.eslintrc.*|eslint\.config\..+|biome\.jsonc?|Cargo\.toml)$/,
    pattern: /["']?([\w@][\w@/-]{2,80})["']? ?[:=] ?\[?["']?(off|allow|warn|error|deny|forbid)\b/g,
    strictness: (value) => value === "off" || value === "allow" ? -1 : 0,
  },
  {
    files: /^(\.coveragerc|pyproject\.toml|setup\.cfg|tox\.ini|pytest\.ini|Makefile)$/,
    pattern: /\b(fail[_-]under(?:-lines)?)[ =]+(\d[\d.]*)/g,
    strictness: (value) => Number(value ?? 0),
  },
  {
    files: /^((jest|vitest|vite)\.config\..+|package\.json|\.(nyc|c8)rc.*)$/,
    pattern: /\b(lines|branches|functions|statements)["']?[: ]+(\d[\d.]*)\b/g,
    strictness: (value) => Number(value ?? 0),
  },
];

/** Flags for settings that an existing file now makes less strict. A key that is gone may have moved to another file. */
function relaxedSettings({ path, before, after }: ScannedFile): Flag[] {
  const [old, text] = [before?.text, after?.text];
  if (typeof old !== "string" || typeof text !== "string") return [];
  const hits = SETTINGS.filter(({ files }) => files.test(basename(path))).flatMap(({ pattern, strictness }) => {
    const [was, is] = [old, text].map((side) => Map.groupBy(side.matchAll(pattern), ([, key]) => key));
    return [...is].flatMap(([key, matches]): Hit[] => {
      const earlier = (was.get(key) ?? []).map(([, , value]) => value);
      const least = Math.min(...(earlier.length > 0 ? earlier : [undefined]).map(strictness));
      const relaxed = matches.find(([, , value], at) =>
        strictness(value) < (earlier.length === matches.length ? strictness(earlier[at]) : least)
      );
      if (!relaxed) return [];
      const from = earlier[earlier.length === matches.length ? matches.indexOf(relaxed) : 0];
      const line = text.slice(0, relaxed.index).split("\n").length;
      return [{ path, line, text: `${key} is ${relaxed[2]}${from ? `, and was ${from}` : ""}` }];
    });
  });
  return flagsFor("a check is relaxed", [...hits, ...droppedChecks(path, old, text)]);
}

/** Checks that are switched off without a value: `strict` taken out of tsconfig.json, or a Go linter disabled. */
function droppedChecks(path: string, old: string, text: string): Hit[] {
  if (basename(path) === "tsconfig.json") {
    const isGone = /"strict"\s*:\s*true/.test(old) && !/"(strict|extends|references)"\s*:/.test(text);
    return isGone ? [{ path, line: 1, text: "strict is gone, and was true" }] : [];
  }
  if (!/^\.golangci\.ya?ml$/.test(basename(path))) return [];
  const disabled = (yaml: string): string[] =>
    /^ {2}disable:\s*\n((?: +[-#].*\n?)*)/m.exec(yaml.replaceAll("\r", ""))?.[1].match(/(?<=^ +- )\w+/gm) ?? [];
  return disabled(text).filter((name) => !disabled(old).includes(name)).map((name) => {
    const line = text.split("\n").findLastIndex((it) => it.includes(`- ${name}`)) + 1;
    return { path, line, text: `${name} is disabled` };
  });
}

/** Assertions that pin a value down, and those that accept nearly any. Each captures what is being checked. */
const EXACT = [
  /^assert (.+?) == /,
  /^(?:self\.assertEqual|assert\.(?:deepS|s)trictEqual|assert\.(?:deepE|e)qual|assertEquals|assert_eq!)\((.+), /,
  /^expect\((.+)\)\.(?:toBe|toEqual|toStrictEqual)\(/,
  /^(?:assert|require)\.Equal\(t, .+?, (.+)\)$/,
  /^if (.+) != (?!nil\b).+ \{$/,
];
const LOOSE = [
  /^assert (.+?)(?: is not None| >=? 0| != None)?$/,
  /^(?:self\.assert(?:True|IsNotNone)|assert(?:\.ok|!)?)\((.+?)(?: >=? 0| !==? (?:null|undefined|0)|\.is_(?:ok|some)\(\))?\);?$/,
  /^expect\((.+)\)\.(?:toBeDefined\(|toBeTruthy\(|not\.toBe(?:Null|Undefined)\(|toBeGreaterThan(?:OrEqual)?\(0\))/,
  /^(?:assert|require)\.Not(?:Nil|Empty|Zero)\(t, (.+)\)$/,
  /^if (.+) (?:== (?:nil|0|"")|<=? 0) \{$/,
];
/** Comparing with one of these is the same check as the loose one. */
const TRUTH = /(?:== |, |\()(?:[Tt]rue)\W*$/;

/** Flags for a value that a test compared exactly, and now only checks to be there. */
function loosenedAssertions(file: ScannedFile): Flag[] {
  if (!file.before || !file.after) return [];
  const checked = (forms: RegExp[], line: string): string | undefined =>
    line.length > 500 ? undefined : forms.map((form) => form.exec(line.trim())?.[1]).find(Boolean);
  const added = newLines(file);
  const removed = newLines({ ...file, before: file.after, after: file.before }).filter(({ text }) => !TRUTH.test(text));
  const pinned = new Set(removed.map(({ text }) => checked(EXACT, text)));
  for (const { text } of added) pinned.delete(checked(EXACT, text));
  pinned.delete(undefined);
  const loosened = added.filter(({ text }) => pinned.has(checked(LOOSE, text)));
  const hits = loosened.map(({ number, text }) => ({ path: file.path, line: number, text: text.trim() }));
  return flagsFor("an assertion is loosened", hits);
}
