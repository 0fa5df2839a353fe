import { RE2JS, RE2JSException } from "re2js";

// These are RE2 expressions, which never backtrack. The binary's own engine cannot be stopped once one runs away.

/** The most instructions in a compiled expression. `.{1000}` has about a thousand. */
const MAX_SIZE = 2500;
/** The most instructions times characters in one search, which bounds its time. */
const MAX_WORK = 200_000_000;

const compiled = new Map<string, RE2JS>();

/** Accents in one Unicode form, and a non-breaking space as a plain one. */
function comparable(text: string): string {
  return text.normalize("NFC").replace(/[\u00a0\u2007\u202f]/g, " ");
}

function compile(source: string): RE2JS {
  if (!compiled.has(source)) {
    compiled.set(source, RE2JS.compile(RE2JS.translateRegExp(comparable(source)), RE2JS.MULTILINE));
  }
  return compiled.get(source)!;
}

/** Why `source` cannot serve as a section's `contains`, if it cannot. */
export function expressionProblem(source: string): string | undefined {
  if (source.includes("\b")) return "between double quotes YAML reads \\b as a backspace; use single quotes";
  try {
    if (compile(source).programSize() > MAX_SIZE) return "it repeats too much; use smaller counts";
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    if (/\(\?<?[=!]|\\[1-9k]/.test(source)) {
      return "lookarounds and back references are not supported; to require several things, give a list";
    }
    return error.message.replace(/^error parsing regexp: /, "").replace("(?m)", "");
  }
  return undefined;
}

/** Whether the expression matches somewhere in `text`; null if the text is too long to search with it. */
export function textContains(text: string, source: string): boolean | null {
  const expression = compile(source);
  return expression.programSize() * text.length > MAX_WORK ? null : expression.test(comparable(text));
}
