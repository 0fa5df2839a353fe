import { extname } from "node:path";

/** One test as it is written in a file. */
export interface TestDefinition {
  path: string;
  name: string;
  line: number;
  /** Its source after the name, without comment lines or indentation. */
  body: string;
  /** Its decorators or attributes, which may hold a table of cases. */
  preamble: string;
  /** It is switched off whatever the platform: by itself, its group or its file. */
  skipped: boolean;
}

/** How each language starts a test. The match ends with the test's name, which is its last group that matched. */
const STARTS: [extensions: RegExp, start: RegExp][] = [
  [/^py$/, /^[ \t]*(?:async )?def (test\w*)/gm],
  [/^go$/, /^func (?:\([^)\n]*\) )?((?:Test(?!Main\b)|Fuzz|Example)\w*)/gm],
  [
    /^[cm]?[jt]sx?$/,
    /^[ \t]*(?:await )?(?:[xf]?it|x?test|specify|Deno\.test|t\.test)(?:\.\w+)*(?:\([^]{0,2000}?\))??\(\s*(["'`])(.+?)\1(?=\s*[,)])/gm,
  ],
  [/^rs$/, /^[ \t]*(?:pub )?(?:async )?fn (\w+)/gm],
  [/^(java|kt|cs)$/, /^[ \t]*(?:[@[].* )?(?:\w+ )*(?:void|fun|Task) (?:`(.+)`|(\w+))(?=\()/gm],
  [/^(rb|exs|bats)$/, /^[ \t]*(?:def (test_\w+)|(?:x?it|@?test|specify) \(?(["'])(.+?)\2)/gm],
  [/^(c|cc|cpp)$/, /^(?:TEST(?:_[FP])?\(\w+, ?(\w+)|TEST_CASE\("(.+?)")/gm],
  [/^php$/, /^[ \t]*(?:public )?function (test\w+)/gm],
];
/** In these languages any function may be a test, and an attribute says which. */
const NEEDS_ATTRIBUTE = /^(rs|java|kt|cs)$/;
const TEST_ATTRIBUTE = /(?:@|#?\[)(?:\w+::)?(?:rstest|test|\w*Test|TestCase|TestMethod|Fact|Theory)\b/;

const SKIP_MARK = new RegExp(
  [
    /@(?:pytest\.mark\.|unittest\.)?(?:skip|xfail|expectedFailure)\b(?!\(\s*(?!["')\s]|reason|strict|True))/,
    /skip[iI]f\(\s*(?:True|1)\b/,
    /^[ \t]*(?:x(?:it|test|describe|context)\b|(?:it|test|describe|suite|context|Deno\.test)\.(?:skip|todo|failing|ignore)\b)/,
    /\{\s*(?:skip|todo|ignore): *(?:true|["'`])/,
    /#\[ignore\b|@(?:Disabled|Ignore)\b|\[Ignore\b|\bDISABLED_/,
  ].map(({ source }) => source).join("|"),
  "m",
);
const SKIP_STATEMENT = /^(?:(?:return )?(?:t|this|self|pytest)\.(?:[sS]kip(?:Test|Now|f)?|xfail)\(|return;?$|skip\b)/;
const SKIPPED_FILE = /^(?:pytestmark *=.*\.(?:skip|xfail)\b|pytest\.skip\(|__test__ *= *False|\/\/go:build ignore\b)/m;
const FOCUS = /^[ \t]*(?:(?:it|test|describe|suite|context|Deno\.test)\.only\b|f(?:it|describe)\()/m;
const COMMENT = /^[ \t]*(?:\/\/|#(?!\[))/;

/**
 * The tests that a source file defines. This goes by patterns and indentation, and parses no language: it misses tests
 * that a helper or a macro generates.
 */
export function testsIn(path: string, source: string): TestDefinition[] {
  const extension = extname(path).slice(1);
  const start = STARTS.find(([extensions]) => extensions.test(extension))?.[1];
  if (!start) return [];
  const text = withoutBlockComments(source.replaceAll("\r\n", "\n"), extension);
  const lines = text.split("\n");
  const parents = parentsOf(lines);
  const [fileSkipped, hasFocus] = [SKIPPED_FILE.test(text), FOCUS.test(text)];
  const lineAt = lineCounter(text);
  // Many tests share a group, and reading its attributes takes time.
  const groups = new Map<number, string>();
  return [...text.matchAll(start)].flatMap((match) => {
    const end = match.index + match[0].length;
    const [first, named] = [lineAt(match.index), lineAt(end)];
    const preamble = [...attributesAbove(lines, first), match[0]].join("\n");
    if (NEEDS_ATTRIBUTE.test(extension) && !TEST_ATTRIBUTE.test(preamble)) return [];
    const rest = lines[named].slice(end - text.lastIndexOf("\n", end - 1) - 1);
    const block = blockAfter(lines, named, indentOf(lines[first]));
    const heads = [preamble + rest];
    for (let at = parents[first]; at >= 0; at = parents[at]) {
      if (!groups.has(at)) groups.set(at, [...attributesAbove(lines, at), lines[at]].join("\n"));
      heads.push(groups.get(at) ?? "");
    }
    const context = heads.join("\n");
    return [{
      path,
      name: match.findLast((group) => group !== undefined) ?? "",
      line: first + 1,
      body: [rest, ...block].join("\n"),
      preamble,
      skipped: fileSkipped || SKIP_MARK.test(context) || SKIP_STATEMENT.test(block[0] ?? "") ||
        (hasFocus && !FOCUS.test(context)),
    }];
  });
}

/** Blanks the comments that start a line, and keeps every line in its place. */
export function withoutBlockComments(text: string, extension: string): string {
  const blank = (found: string): string => found.replace(/[^\n]/g, "");
  if (extension !== "py") return text.replace(/^[ \t]*\/\*[^]*?(?:\*\/|$(?![^]))/gm, blank);
  // A string that starts a line is a comment. Any other is a value, whose lines must not be taken for code.
  return text.replace(
    /(^[ \t]*)?("""|''')[^]*?(?:\2|$(?![^]))/gm,
    (found, indent?: string) => indent === undefined ? found.replaceAll("\n", `\n${" ".repeat(40)}|`) : blank(found),
  );
}

/** Gives the line of each offset in turn, for offsets that never go back. */
function lineCounter(text: string): (offset: number) => number {
  let [line, reached] = [0, 0];
  return (offset) => {
    for (; reached < offset; reached++) if (text[reached] === "\n") line++;
    return line;
  };
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

/** For each line, the nearest one above it that is indented less; -1 if there is none. */
function parentsOf(lines: string[]): number[] {
  const open: number[] = [];
  return lines.map((line, index) => {
    if (line.trim() === "" || COMMENT.test(line)) return -1;
    while (open.length > 0 && indentOf(lines[open[open.length - 1]]) >= indentOf(line)) open.pop();
    return open[open.push(index) - 2] ?? -1;
  });
}

/** The decorators or attributes of the definition at `line`, each of which may span several lines. */
function attributesAbove(lines: string[], line: number): string[] {
  const indent = indentOf(lines[line]);
  let first = line;
  for (let at = line - 1; at >= 0; at--) {
    const text = lines[at].trim();
    if (text === "" || indentOf(lines[at]) > indent || /^[)\]]/.test(text) || COMMENT.test(text)) continue;
    if (!/^(@|#?\[)/.test(text) || indentOf(lines[at]) < indent) break;
    first = at;
  }
  return lines.slice(first, line).filter((text) => !COMMENT.test(text));
}

/** The lines after `line` that belong to a definition at this indentation. */
function blockAfter(lines: string[], line: number, indent: number): string[] {
  const block: string[] = [];
  for (let at = line + 1; at < lines.length; at++) {
    const text = lines[at].trim();
    if (text === "" || COMMENT.test(text)) continue;
    if (indentOf(lines[at]) <= indent && !/^[){]/.test(text)) break;
    block.push(text);
  }
  return block;
}
