// Finds the statements inside the functions of a Python, JavaScript, TypeScript, Go or Rust file, and how to disable each
// one. It goes by brackets and indentation in the masked source, and parses no language. A statement is disabled by
// putting text around it and never by removing it, so that its variables and imports are still used, it still
// compiles, and any number of statements can be disabled together.
import { mask } from "../../text/syntax.ts";

/** A stretch of a text. The end is left out. */
export interface Range {
  start: number;
  end: number;
}

/** Text to put before and after a range. */
export interface Wrap extends Range {
  open: string;
  close: string;
}

/** One statement, or the condition of an `if`. */
export interface Statement extends Range {
  /**
   * How `wrap` disables it. "condition" makes it false, "effect" skips it, and "result" returns another value. What
   * cannot be skipped, such as a declaration, is "other", and its `wrap` crashes when it is reached.
   */
  is: "condition" | "effect" | "result" | "other";
  wrap: Wrap;
  /** Its masked code, with the blocks inside it blanked. It is as long as the range. */
  code: string;
  /** Its text without those blocks, comments or layout: equal for a statement that was only moved or formatted. */
  key: string;
  /** For a condition: where its branch ends. */
  branchEnd?: number;
}

/** What a language's reader finds. */
type Found = Omit<Statement, "code" | "key">;

/** Masked code, with each bracket's partner. `blocks` is filled with the opening braces that hold statements. */
interface Source {
  code: string;
  partner: Map<number, number>;
  blocks: Set<number>;
}

const READERS: [RegExp, (source: Source, path: string) => Found[]][] = [
  [/\.py$/, python],
  [/\.[cm]?[jt]sx?$/, javascript],
  [/\.go$/, go],
  [/\.rs$/, rust],
];

/** Whether the file is in a language whose statements can be found. */
export function hasStatements(path: string): boolean {
  return READERS.some(([name]) => name.test(path));
}

/** The statements of a file, in order; none if its brackets do not match. `loadSyntax` must have resolved. */
export function statementsIn(path: string, text: string): Statement[] {
  const read = READERS.find(([name]) => name.test(path))?.[1];
  const masked = read && mask(text, path);
  const partner = masked && pairBrackets(masked.code);
  if (!read || !masked || !partner) return [];
  const source = { code: masked.code, partner, blocks: new Set<number>() };
  return read(source, path).sort((a, b) => a.start - b.start).map((found) => {
    let [code, key] = ["", ""];
    // A Rust function's result may be a whole `if` or `match`, and is changed when anything in it is.
    const isWhole = found.is === "result" && read === rust;
    for (let at = found.start; at < found.end; at++) {
      const skipped = source.blocks.has(at) && !isWhole ? (partner.get(at) ?? at) - at : 0;
      code += masked.code[at] + " ".repeat(skipped);
      if (masked.comments[at] === " ") key += text[at];
      at += skipped;
    }
    return { ...found, code, key: key.replace(/[\s,;()]/g, "").replace(/['`]/g, '"') };
  });
}

function pairBrackets(code: string): Map<number, number> | null {
  const partner = new Map<number, number>();
  const open: number[] = [];
  for (const { 0: bracket, index } of code.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) {
      open.push(index);
      continue;
    }
    const opener = open.pop();
    if (opener === undefined || !["()", "[]", "{}"].includes(code[opener] + bracket)) return null;
    partner.set(opener, index).set(index, opener);
  }
  return open.length === 0 ? partner : null;
}

/** The first offset from `start` that is in no bracket and satisfies `stops`; else that of the bracket that closes. */
function scan({ code, partner }: Source, start: number, stops: (char: string, at: number) => boolean): number {
  let at = start;
  for (; at < code.length && !")]}".includes(code[at]) && !stops(code[at], at); at++) at = partner.get(at) ?? at;
  return at;
}

function skipSpace(code: string, start: number): number {
  while (/\s/.test(code[start] ?? "")) start++;
  return start;
}

function trimmedEnd(code: string, end: number): number {
  while (/\s/.test(code[end - 1] ?? "")) end--;
  return end;
}

/** The code just before an offset, without the space at its end. */
function before(code: string, at: number): string {
  const end = trimmedEnd(code, at);
  return code.slice(Math.max(0, end - 200), end);
}

function found(is: Found["is"], range: Range, open: string, close = "", wrapped: Range = range): Found {
  return { is, ...range, wrap: { ...wrapped, open, close } };
}

/** The statements of the block that opens at `brace`. `endOf` gives the end of the one that starts at an offset. */
function split(source: Source, brace: number, endOf: (start: number) => number): Range[] {
  const { code, partner } = source;
  const ranges: Range[] = [];
  source.blocks.add(brace);
  for (let start = skipSpace(code, brace + 1); start < (partner.get(brace) ?? 0);) {
    const isLabel = /^(case\b|default *:)/.test(code.slice(start, start + 10));
    const end = isLabel
      ? scan(source, start, (char, at) => char === ":" && code[at + 1] !== "=") + 1
      : Math.max(start + 1, endOf(start));
    if (!isLabel && code[start] !== ";") ranges.push({ start, end: trimmedEnd(code, end) });
    start = skipSpace(code, end);
  }
  return ranges;
}

const PYTHON_HEADER = /^(?:async +)?(def|class|if|elif|else|for|while|with|try|except|finally)\b|^(match|case) .*:$/s;
const PYTHON_INERT =
  /^(pass|break|continue|global|nonlocal|import|from|assert|raise NotImplementedError)\b|^["@]|^\.\.\.$/;

function python(source: Source): Found[] {
  const { code } = source;
  const all: Found[] = [];
  const open: { indent: number; isFunction: boolean; condition?: Found }[] = [];
  const simple = (range: Range): void => {
    const text = code.slice(range.start, range.end);
    if (PYTHON_INERT.test(text) || /^(return( None)?|[\w.]+ *:[^=]*)$/.test(text)) return;
    if (/^return\b/.test(text)) {
      const value = { ...range, start: range.start + "return".length };
      all.push(found("result", range, text === "return False" ? " not (" : " None and (", ")", value));
    } else if (/^[\w ,()*]+(:[^=]+)?=(?!=)/.test(text) && !/^\w+\(|^(raise|await|yield)\b/.test(text)) {
      all.push(found("other", range, 'raise RuntimeError("mutant"); '));
    } else {
      all.push(found("effect", range, "if False: "));
    }
  };
  for (let start = skipSpace(code, 0); start < code.length;) {
    const next = scan(source, start, (char, at) => char === "\n" && !/\\\r?$/.test(code.slice(at - 2, at)));
    const end = trimmedEnd(code, next);
    const margin = code.slice(code.lastIndexOf("\n", start) + 1, start);
    while (open.length > 0 && open[open.length - 1].indent >= margin.length) open.pop();
    const [, keyword, soft] = PYTHON_HEADER.exec(code.slice(start, end)) ?? [];
    const inFunction = open.some(({ isFunction }) => isFunction);
    if (keyword || soft) {
      const colon = scan(source, start, (char, at) => at >= end || (char === ":" && code[at + 1] !== "="));
      const rest = { start: skipSpace(code, colon + 1), end };
      let condition: Found | undefined;
      if (inFunction && /^(el)?if$/.test(keyword)) {
        const test = { start: start + keyword.length, end: colon };
        all.push(condition = found("condition", { start, end }, " False and (", ")", test));
      } else if (inFunction && /^(for|while|with)$/.test(keyword)) {
        all.push(found("other", { start, end }, `raise RuntimeError("mutant")\n${margin}`));
      } else if (keyword === "def" && /^return\b/.test(code.slice(rest.start, end))) {
        simple(rest);
      }
      open.push({ indent: margin.length, isFunction: keyword === "def", condition });
    } else if (inFunction) {
      simple({ start, end });
    }
    for (const { condition } of open) if (condition) condition.branchEnd = end;
    start = skipSpace(code, next + 1);
  }
  return all;
}

const JS_CONTROL = /\b(if|for|for await|while|switch|catch|with)$/;
const JS_INERT =
  /^(break|continue|function|async function|class|type|interface|try|super)\b|^["{]|^(readonly )?\w+\??:/;
/** `export const double = (n) => `, with no brace after it. */
const JS_SHORT_FUNCTION =
  /^(?:export )?(?:const \w+|(?:module\.)?exports\.\w+) = (?:async )?(?:\w+|\([^()]*\))(?:: [^=\n]+)? =>\s*(?=[^\s{])/gm;

function javascript(source: Source, path: string): Found[] {
  const { code, partner } = source;
  const nothing = /\.[cm]?tsx?$/.test(path) ? " (undefined as any) && (" : " undefined && (";
  const isControl = (paren: number): boolean => JS_CONTROL.test(before(code, partner.get(paren) ?? 0));
  const endOf = (start: number): number => {
    const end = scan(source, start, (char, at) => {
      if (char !== ";" && char !== "\n") return false;
      const next = code.slice(skipSpace(code, at + 1)).slice(0, 8);
      if (/^(else|catch|finally)\b/.test(next)) return false;
      if (char === ";") return true;
      const last = before(code, at);
      if (last.endsWith(")") && isControl(trimmedEnd(code, at) - 1) && !/^do\b/.test(code.slice(start, start + 3))) {
        return false;
      }
      return !/([,=&|?:*/%.<]|=>| >|[^+]\+|[^-]-|\belse)$/.test(last) && !/^([.?:*/%&|,=<>{]|[+-] |as )/.test(next);
    });
    return code[end] === ";" ? end + 1 : end;
  };
  const result = (range: Range, start: number): Found => {
    const value = { start, end: code[range.end - 1] === ";" ? range.end - 1 : range.end };
    return found("result", range, code.slice(start, value.end).trim() === "false" ? " !(" : nothing, ")", value);
  };

  const all = [...code.matchAll(JS_SHORT_FUNCTION)].map(({ 0: head, index }) => {
    const start = index + head.length;
    return result({ start, end: trimmedEnd(code, endOf(start)) }, start);
  });
  let functionEnd = -1;
  for (const { index: brace } of code.matchAll(/\{/g)) {
    const head = before(code, brace).replace(/\): [\w.<>[\]|&, "]*[\w>\]"]$/, ")");
    const afterControl = head.endsWith(")") && isControl(code.lastIndexOf(")", brace));
    const isFunction = head.endsWith("=>") || (head.endsWith(")") && !afterControl && !/\bextends .*$/.test(head));
    if (isFunction) functionEnd = Math.max(functionEnd, partner.get(brace) ?? 0);
    const isBlock = isFunction || afterControl || /\b(else|try|catch|finally|do|default:|case .*:)$/.test(head);
    if (!isBlock || brace > functionEnd) continue;
    for (const range of split(source, brace, endOf)) {
      const text = code.slice(range.start, range.end);
      if (/^if\b/.test(text)) {
        for (let at = range.start; at < range.end;) {
          const paren = code.indexOf("(", at), close = partner.get(paren) ?? paren;
          const next = scan(
            source,
            close + 1,
            (_, to) => to >= range.end || /^\belse if\b/.test(code.slice(to, to + 8)),
          );
          const body = skipSpace(code, close + 1);
          const [end, branchEnd] = code[body] === "{" ? [close + 1, partner.get(body)] : [next, next];
          const test = { start: paren + 1, end: close };
          all.push({ ...found("condition", { start: at, end }, "false && (", ")", test), branchEnd });
          at = next;
        }
      } else if (/^return\b/.test(text)) {
        if (!/^return( null| undefined)?;?$/.test(text)) all.push(result(range, range.start + "return".length));
      } else if (/^(const|let|var|using|await using|for|while|do|switch)\b/.test(text)) {
        all.push(found("other", range, 'throw new Error("mutant"); '));
      } else if (!JS_INERT.test(text)) {
        all.push(found("effect", range, "if (false) "));
      }
    }
  }
  return all;
}

/** The conditions of an `if` and its `else if`s in Go or Rust, where a condition ends at the brace of its branch. */
function conditions(source: Source, { start, end }: Range): Found[] {
  const { code, partner } = source;
  const brace = scan(source, start, (char, at) => char === "{" && /\s/.test(code[at - 1]));
  const branchEnd = partner.get(brace);
  if (branchEnd === undefined || branchEnd > end) return [];
  const semicolon = scan(source, start, (char, at) => char === ";" || at >= brace);
  const test = { start: semicolon < brace ? semicolon + 1 : start + "if".length, end: trimmedEnd(code, brace) };
  const chained = /^\}\s*else\s+(?=if\b)/.exec(code.slice(branchEnd, branchEnd + 80));
  // `if let` binds names, so it cannot be made false. Its branch is disabled statement by statement.
  const own = /\b(let|match|if)\b/.test(code.slice(test.start, test.end))
    ? []
    : [{ ...found("condition", { start, end: test.end }, " false && (", ")", test), branchEnd }];
  return [...own, ...chained ? conditions(source, { start: branchEnd + chained[0].length, end }) : []];
}

const GO_INERT = /^(break|continue|goto|fallthrough|const|type)\b|^return$|^_ =|^\w+:(?!=)|^\{/;
const GO_CRASH = 'if true { panic("mutant") }; ';

function go(source: Source): Found[] {
  const { code, partner } = source;
  const functions = new Map<number, string[]>();
  for (const { 0: head, index } of code.matchAll(/^func (?:\([^()]*\) )?\w+(?:\[.*?\])?(?=\()|\bfunc(?=\()/gm)) {
    const results = (partner.get(index + head.length) ?? 0) + 1;
    const brace = scan(source, results, (char, at) => "\n,=;".includes(char) || code.startsWith(" {", at - 1));
    if (code[brace] === "{" && !functions.has(brace)) functions.set(brace, goTypes(code.slice(results, brace).trim()));
  }
  const endOf = (start: number): number => {
    const hasClauses = /^(if|for|switch)\b/.test(code.slice(start, start + 7));
    return scan(
      source,
      start,
      (char, at) => char === ";" ? !hasClauses : char === "\n" && /([\w")\]}]|\+\+|--|[^\0-~])$/.test(before(code, at)),
    );
  };

  const all: Found[] = [];
  const open: { end: number; types: string[] }[] = [];
  for (const { index: brace } of code.matchAll(/(?<= )\{/g)) {
    while (open.length > 0 && open[open.length - 1].end < brace) open.pop();
    const own = functions.get(brace);
    if (own) open.push({ end: partner.get(brace) ?? 0, types: own });
    const types = open.at(-1)?.types;
    if (!types || /([{,:]|\bstruct|\binterface)$/.test(before(code, brace))) continue;
    for (const range of split(source, brace, endOf)) {
      const text = code.slice(range.start, range.end);
      if (GO_INERT.test(text)) continue;
      if (/^if\b/.test(text)) all.push(...conditions(source, range));
      else if (/^return\b/.test(text)) {
        const zeros = text === "return false" ? "true" : types.map((type) => `*new(${type})`).join(", ");
        const isZero = zeros !== "true" && /^return (nil|0|false|"{2})(, (nil|0|false|"{2}))*$/.test(text);
        if (!isZero) all.push(found("result", range, `if true { return ${zeros} }; `));
      } else if (/^(var|for|switch|select|panic)\b|^[\w, ]+:=/.test(text)) all.push(found("other", range, GO_CRASH));
      else all.push(found("effect", range, "if false { ", " }"));
    }
  }
  return all;
}

/** The types in the results of a Go function, such as `int`, `(T, error)` or `(a, b int)`. */
function goTypes(results: string): string[] {
  if (!results.startsWith("(")) return [results];
  const parts = results.slice(1, -1).match(/(?:\([^()]*\)|\[[^[\]]*\]|[^,])+/g)?.map((part) => part.trim()) ?? [];
  const named = parts.map((part) => /^(?!chan\b|func\b)\w+\s+(\S.*)/s.exec(part)?.[1]);
  return named.some(Boolean) ? parts.map((_, at) => named.slice(at).find(Boolean) ?? "") : parts.filter(Boolean);
}

const RUST_BLOCK = /^('\w+: )?(if|match|for|while|loop|unsafe|fn|impl|struct|enum|mod|trait)\b|^\{|^\w+! *\{/;
const RUST_INERT =
  /^(break|continue|use|const|static|type|fn|impl|struct|enum|mod|trait|macro_rules|debug_assert\w*|unreachable)\b|^[#{']|^return;?$/;
/** Statements that the compiler relies on: they bind or initialise a name, or nothing may run after them. */
const RUST_NEEDED =
  /^(let|for|while|loop|match|unsafe)\b|^\w+ = |^(panic|todo|unimplemented|(\w+::)?bail)!|^(std::)?process::(exit|abort)\b/;
const RUST_HAS_DEFAULT =
  /^([iu](8|16|32|64|128|size)|f32|f64|String|&('\w+ )?str|(Option|Vec|(Hash|BTree)(Map|Set))<.*>)$/s;
const RUST_CRASH = 'if true { panic!("mutant") } ';

function rust(source: Source): Found[] {
  const { code, partner } = source;
  const all: Found[] = [];
  const endOf = (start: number): number => {
    const isBlock = RUST_BLOCK.test(code.slice(start, start + 40));
    const end = scan(source, start, (char, at) =>
      char === ";" ||
      (isBlock && at > start && code[at - 1] === "}" && !/^\s*(else\b|[.?=|{])/.test(code.slice(at, at + 80))));
    return code[end] === ";" ? end + 1 : end;
  };
  const result = (range: Range, value: Range, type: string): void => {
    const text = code.slice(value.start, value.end).trim();
    if (/^(Ok\(\(\)\)|None|0)$/.test(text)) return;
    const [, inner] = /^(?:\w+::)*Result<(\(\)|[^,<]+(?:<.*>)?)(?:,.*)?>$/s.exec(type) ?? [];
    const isOk = inner === "()" || inner === "bool" || RUST_HAS_DEFAULT.test(inner ?? "") || type === "fmt::Result";
    const other = RUST_HAS_DEFAULT.test(type) ? "Default::default()" : isOk ? "Ok(Default::default())" : null;
    if (type === "bool") all.push(found("result", range, text === "false" ? " !(" : " false && (", ")", value));
    else all.push(found("result", range, ` if true { ${other ?? 'panic!("mutant")'} } else { `, " }", value));
  };
  /** `type` is what `return` takes here; `isBody` says that the block's last expression is returned too. */
  const block = (brace: number, type: string, isBody: boolean): void => {
    for (const range of split(source, brace, endOf)) {
      const text = code.slice(range.start, range.end);
      if (RUST_INERT.test(text)) continue;
      const isLast = skipSpace(code, range.end) === partner.get(brace) && !text.endsWith(";");
      if (/^return\b/.test(text)) {
        const value = { start: range.start + "return".length, end: range.end - (text.endsWith(";") ? 1 : 0) };
        result(range, value, type);
      } else if (isLast && isBody && type !== "") result(range, range, type);
      else if (!/^if\b/.test(text)) {
        const canSkip = (text.endsWith(";") || isBody) && !RUST_NEEDED.test(text);
        all.push(canSkip ? found("effect", range, "if false { ", " }") : found("other", range, RUST_CRASH));
      }
      if (/^if\b/.test(text)) all.push(...conditions(source, range));
      inner(range, type);
    }
  };
  /** Reads the blocks within a statement. The braces of a `match`, a struct or a macro hold none directly. */
  const inner = ({ start, end }: Range, type: string): void => {
    let head = start;
    for (let at = start; at < end; at++) {
      const close = partner.get(at) ?? -1;
      if (close < at) continue;
      const text = code.slice(head, at).trimEnd();
      const line = text.slice(text.search(/.*$/)).replace(/^.*=> (?=\S)/, "");
      const isClosure = /\|( -> .*)?$/.test(text);
      const isBlock = isClosure || /(=>|=|\belse|\bloop|\bunsafe)$/.test(text) ||
        (/^\s*(\} else |let .*= )?(if|for|while)\b/.test(line) &&
          /^\s*\n|^ [^,:]*\}/.test(code.slice(at + 1, close + 1)));
      if (text.endsWith("!")) at = close;
      else if (code[at] === "{") {
        if (isBlock) block(at, isClosure ? "?" : type, false);
        else inner({ start: at + 1, end: close }, type);
        head = at = close;
      }
    }
  };

  const tests = code.search(/^#\[cfg\(test\)\]\s+mod \w+ \{/m);
  let done = 0;
  for (const { 0: head, index } of code.matchAll(/\bmacro_rules! \w+ |(?:\bconst (?:unsafe )?)?\bfn \w+/g)) {
    if (index < done || (tests >= 0 && index > tests)) continue;
    const brace = scan(source, index, (char) => char === "{" || char === ";");
    done = partner.get(brace) ?? brace;
    const isTest = /#\[[\w:]*test\b[^{};]*$/.test(before(code, index));
    if (code[brace] !== "{" || head.startsWith("macro") || isTest) continue;
    const parameters = code.slice(index, brace).split(/\bwhere\b/)[0];
    const type = /\)\s*->\s*((?:(?!\)\s*->)[^])+)$/.exec(parameters)?.[1].trim() ?? "";
    // A constant function may not call `Default::default`.
    block(brace, head.startsWith("const") && type !== "" && type !== "bool" ? "?" : type, true);
  }
  return all;
}
