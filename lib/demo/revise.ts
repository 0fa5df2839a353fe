import { textOf } from "../system/files.ts";
import { WORK } from "./texts.ts";

const FIELD = "csv_field() {\n";
const GUARDED_FIELD = `${FIELD}  case $1 in =*) set -- "'$1" ;; esac # so that no spreadsheet runs it\n`;
/** A comment in Modify's request: its file, its last line, and the first line of its text. */
const COMMENT = /^Comment \d+, on (\S+):(?:\d+-)?(\d+)\b.*\n(?:>.*\n)*\n(.*)/gm;

/**
 * What the demo's agent does about a Modify. It knows how to answer its own concern, and it writes whatever is said
 * about its document into that document. Everything else it leaves as it is.
 */
export function revise(step: string, request: string): { remark: string; edits: Record<string, string> } {
  const code = textOf("csv.sh");
  if (/formula/i.test(request) && code !== null && !code.includes(GUARDED_FIELD)) {
    return {
      remark: "Putting an apostrophe before a field that starts with =.",
      edits: { "csv.sh": guarded(code), ".gatehouse/CONCERNS.md": "None.\n" },
    };
  }
  const path = Object.keys(WORK[step] ?? {}).find((name) => name.endsWith(".md") && !name.endsWith("CONCERNS.md"));
  const text = path && textOf(path);
  if (!path || !text) return { remark: "A script cannot understand feedback, so it changes nothing.", edits: {} };

  const lines = text.split("\n");
  const comments = [...request.matchAll(COMMENT)].filter(([, file]) => file === path);
  for (const [, , line, said] of comments.toSorted((a, b) => Number(b[2]) - Number(a[2]))) {
    lines.splice(Number(line), 0, `  **You said:** ${said}`);
  }
  const feedback = request.split("\n\n").slice(2).join("\n\n").trim().replace(/^/gm, "> ");
  return {
    remark: "A script cannot understand feedback, so it only notes it in its document.",
    edits: { [path]: comments.length > 0 ? lines.join("\n") : `${text}\n# Feedback received\n\n${feedback}\n` },
  };
}

/** `text` as the next version of the file at `path`, without undoing what a Modify has asked for. */
export function keepingGuard(path: string, text: string): string {
  return textOf(path)?.includes(GUARDED_FIELD) ? guarded(text) : text;
}

function guarded(code: string): string {
  return code.replace(FIELD, () => GUARDED_FIELD);
}
