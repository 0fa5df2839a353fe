const ODD_SPACE = "[\\u00a0\\u2007\\u202f\\u3000]";
const ODD_SPACE_AS_SYNTAX = new RegExp(`^-?${ODD_SPACE}|^[\\w-]+:${ODD_SPACE}|^\\S+${ODD_SPACE}+$`);
const ODD_SPACE_IN_LINE = new RegExp(`(?:^ *|[:,-] ?|["'\\]}])${ODD_SPACE}`, "m");
const ODD_SPACE_HINT = "a non-breaking space stands where YAML needs a plain one; retype the spaces on this line";

/** Why an unquoted value is surely not what its author sees on the screen, if it is not. */
export function misleadingScalar(source: string): string | undefined {
  return ODD_SPACE_AS_SYNTAX.test(source) ? ODD_SPACE_HINT : undefined;
}

/** A parser's complaint in its author's terms: the message, and the offset that it is about. */
export function explainSyntax(text: string, code: string, message: string, offset: number): [string, number] {
  const lineStart = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  const [line, next = ""] = text.slice(lineStart, lineStart + 2000).split("\n", 2);
  const oddSpace = ODD_SPACE_IN_LINE.exec(`${line}\n${next}`);
  if (oddSpace) return [ODD_SPACE_HINT, lineStart + oddSpace.index];
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line)) return ["YAML cannot be indented with tabs; use spaces", offset];
  if (/^ *\t/.test(next)) return ["YAML cannot be indented with tabs; use spaces", lineStart + line.length + 1];
  if (/^(<{7}|={7}|>{7})/.test(line)) return ["a merge conflict marker; resolve the conflict", lineStart];
  if (/^\s*```/.test(line)) return ["a code fence is not YAML; remove the ``` lines and any text around them", offset];
  if (/[“”‘’]/.test(line)) return ['curly quotes do not quote in YAML; use straight ones (")', offset];
  const comment = /[[,] *#/.exec(text.slice(Math.max(0, lineStart - 300), offset + 1));
  if (comment && /flow|comment/i.test(message)) {
    return [
      '"#" starts a YAML comment; put the value in quotes, as in "# Scope"',
      offset + 1 -
      (comment.input.length - comment.index) + comment[0].length - 1,
    ];
  }
  if (code === "BAD_DQ_ESCAPE") {
    return ["between double quotes YAML reads a backslash as its own; put the value in single quotes", offset];
  }
  if (code === "BLOCK_AS_IMPLICIT_KEY") {
    return ['a value that holds ": " must be in quotes (or the next line is indented too far)', offset];
  }
  if (/\{\{/.test(line)) return [`${message}; put a value that holds "{{" in quotes`, offset];
  if (/[\w/.*][[{]/.test(text.slice(Math.max(0, offset - 1), offset + 1))) {
    return [`YAML reads this "${text[offset]}" as its own; put the whole value in quotes`, offset];
  }
  return [`not valid YAML: ${message.slice(0, 200)}`, offset];
}
