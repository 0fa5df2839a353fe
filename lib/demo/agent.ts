import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { EXIT } from "../errors.ts";
import { textOf } from "../system/files.ts";
import { WORK } from "./project.ts";

const REMARKS: Record<string, string[]> = {
  prd: ["Reading contacts.sh and its tests.", "Writing the requirements."],
  arch: ["Reading the requirements.", "One new file will do."],
  seal: ["Writing acceptance tests."],
  build: ["Adding the export command.", "Quoting fields that hold a comma."],
  recheck: ["Writing a new case for the test that was fixed."],
  harden: ["A double quote inside a field is not escaped.", "Doubling it, and adding a test."],
};

const ANSWER = "A script cannot understand a question. A real agent would answer it here, and no file would change.";

/** One turn of the demo's agent. It follows a script, and speaks the protocol of kind `command`. */
export async function takeScriptedTurn(paceMs: number): Promise<number> {
  const { GATEHOUSE_STEP: step = "", GATEHOUSE_REASON: reason, GATEHOUSE_SESSION: session } = process.env;
  const prompt = await readAll(process.stdin);
  const say = async (line: string | object): Promise<void> => {
    console.log("%s", typeof line === "string" ? `(scripted) ${line}` : JSON.stringify(line));
    await new Promise((resolve) => setTimeout(resolve, paceMs));
  };
  await say({ type: "session", id: session ?? `demo-${step}` });

  const task = reason === "recheck" ? reason : step;
  const files = Object.entries(WORK[task] ?? {});
  if (reason === "ask") await say(ANSWER);
  else if (reason === "modify") {
    const { remark, edits } = revise(step, prompt);
    await say(remark);
    for (const [path, text] of Object.entries(edits)) {
      writeFileSync(path, text);
      await say({ type: "file", path });
    }
  } else {
    const cutOff = step === "prd" && reason === "start";
    for (const remark of reason === "repair" ? ["Raising the headings to level 1."] : REMARKS[task] ?? []) {
      await say(remark);
    }
    for (const [path, text] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, cutOff ? text.replace(/^# (Scope|Interface)$/gm, "## $1") : keepingGuard(path, text));
      await say({ type: "file", path });
    }
    if (cutOff) return await say({ type: "finish", reason: "length" }).then(() => EXIT.ok);
  }
  await say({ type: "finish", reason: "stop" });
  return EXIT.ok;
}

const FIELD = "csv_field() {\n";
const GUARDED_FIELD = `${FIELD}  case $1 in =*) set -- "'$1" ;; esac # so that no spreadsheet runs it\n`;
/** A comment in Modify's request: its file, its last line, and the first line of its text. */
const COMMENT = /^Comment \d+, on (\S+):(?:\d+-)?(\d+)\b.*\n(?:>.*\n)*\n(.*)/gm;

/**
 * What the demo's agent does about a Modify. It knows how to answer its own concern, and it writes whatever is said
 * about its document into that document. Everything else it leaves as it is.
 */
function revise(step: string, request: string): { remark: string; edits: Record<string, string> } {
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

/** `text`, with the formula guard added if a Modify has put it into the file at `path`. */
function keepingGuard(path: string, text: string): string {
  return textOf(path)?.includes(GUARDED_FIELD) ? guarded(text) : text;
}

function guarded(code: string): string {
  return code.replace(FIELD, () => GUARDED_FIELD);
}
